"""What has been handed to APEL, as entries of the ledger.

A publication makes two entries. The first holds the keys, and is committed before any message can
be sent. The second says that all were handed over. So the ledger may know of a key that the server
never got, which the next export sends, but the server never holds a key that the ledger forgot.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from condor_ledger.ledger.entries import Entry

# Each holds only what its publication added, changed or withdrew. The first release kept no jobs.
KEYS, JOBS = "apel-keys.parquet", "apel-jobs.parquet"


@dataclass(frozen=True)
class Publication:
    entry: Entry
    is_complete: bool

    @property
    def month(self) -> str:
        return self.entry.subject

    @property
    def written_at(self) -> datetime:
        return datetime.fromtimestamp(self.entry.entered_date, UTC).replace(tzinfo=None)

    @property
    def was_for_sending(self) -> bool:
        """The first release also remembered what its monthly job only filed beside the reports."""
        return not str(self.entry.details["folder"]).endswith(f"/{self.month}/exports/apel")

    def path(self, attachment: str) -> str | None:
        found = self.entry.attachments.get(attachment)
        return found.path if found else None


def publications_in(entries: Iterable[Entry]) -> list[Publication]:
    """Oldest first."""
    published = [entry for entry in entries if entry.kind == "publish"]
    completed = {entry.details.get("completes") for entry in published}
    return [Publication(e, e.number in completed) for e in published if KEYS in e.attachments]


def latest_by_month(publications: Iterable[Publication]) -> dict[str, Publication]:
    return {publication.month: publication for publication in publications}

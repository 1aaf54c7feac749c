"""What has been handed to APEL, as entries of the ledger.

A publication makes two entries. The first holds the keys, and is committed before any message can
be sent. The second says that all were handed over. So the ledger may know of a key that the server
never got, which the next export sends, but the server never holds a key that the ledger forgot.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from condor_ledger.ledger.entries import Entry, list_entries, read_entries, read_entry
from condor_ledger.ledger.format_1 import was_only_filed
from condor_ledger.storage.warehouse import Warehouse

# Each holds only what its publication added, changed or withdrew. Older ones list no jobs.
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
        return not was_only_filed(self.month, str(self.entry.details["folder"]))

    @property
    def inclusions(self) -> dict[str, bool]:
        """The keys under [apel] by which flags widened it. Older entries do not say which were flags."""
        keys, was = ("include_local", "include_default_scores"), self.entry.details
        return {key: True for key in keys if was[key] and key in was.get("flagged_keys", keys)}

    def path(self, attachment: str) -> str | None:
        found = self.entry.attachments.get(attachment)
        return found.path if found else None


def publications_in(entries: Iterable[Entry]) -> list[Publication]:
    """Oldest first."""
    published = [entry for entry in entries if entry.kind == "publish"]
    completed = {entry.details.get("completes") for entry in published}
    return [Publication(e, e.number in completed) for e in published if KEYS in e.attachments]


def publications_of(warehouse: Warehouse, months: Collection[str]) -> list[Publication]:
    return publications_in(read_entries(warehouse, "publish", subjects=months))


def latest_by_month(warehouse: Warehouse) -> dict[str, Publication]:
    """It reads two entries of a month, however often that was published."""
    numbers: dict[str, list[int]] = defaultdict(list)
    for series in list_entries(warehouse):
        if series.topic == "publish":
            numbers[series.subject] += series.numbers[-2:]
    newest = sorted(number for of_month in numbers.values() for number in of_month[-2:])
    found = publications_in(read_entry(warehouse, number) for number in newest)
    return {publication.month: publication for publication in found}

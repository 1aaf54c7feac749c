"""The ledger's entries that are not loads: reversals, accepted holes, versions of the rules and
their approvals, closings, publications, erasures, the steps of the monthly job, and notices to PIs.
"""

import hashlib
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from condor_ledger.errors import DamageError
from condor_ledger.ledger.journal import Journal, prefix_of
from condor_ledger.storage.files import require_checksum, write_durably
from condor_ledger.storage.memos import recall, remember
from condor_ledger.storage.warehouse import Warehouse

EntryKind = (
    Literal["void", "resolve", "erase", "checked", "lost"]
    | Literal["rules", "accept", "approve"]
    | Literal["close", "seal", "publish", "month_end", "notice"]
)
# An entry's kind, except that the many records of mails stand apart from the monthly job's steps.
Topic = EntryKind | Literal["delivery"]
_LISTING = "entries"
# The newest number that this process has written in each journal.
_APPENDED: dict[Path, int] = {}


class Attachment(BaseModel):
    path: str
    sha256: str


class Entry(BaseModel):
    number: int
    kind: EntryKind
    subject: str
    note: str
    entered_date: float
    details: dict[str, Any]
    attachments: dict[str, Attachment]

    def checked_path(self, warehouse: Warehouse, name: str) -> str:
        """An attachment's path in the warehouse, once its checksum is seen to hold."""
        attachment = self.attachments[name]
        require_checksum(warehouse.root / attachment.path, attachment.sha256)
        return attachment.path

    def read_attachment(self, warehouse: Warehouse, name: str) -> bytes:
        return (warehouse.root / self.checked_path(warehouse, name)).read_bytes()


def entry_journal(warehouse: Warehouse) -> Journal:
    return Journal(warehouse.ledger / "entries", [warehouse.ledger / "attachments"])


class Series(NamedTuple):
    """Entries in a row that have one topic and one subject."""

    topic: Topic
    subject: str
    first: int
    last: int

    @property
    def numbers(self) -> range:
        return range(self.first, self.last + 1)


def set_aside_paths(entries: Iterable[Entry]) -> set[str]:
    """The damaged files that voids took out of the ledger."""
    return {path for entry in entries for path in entry.details.get("set_aside", ())}


def read_entry(warehouse: Warehouse, number: int) -> Entry:
    return Entry.model_validate(entry_journal(warehouse).read(number)[0])


def _changed_ns(journal: Journal) -> int:
    try:
        return journal.folder.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def list_entries(warehouse: Warehouse, *, remembers: bool = False) -> list[Series]:
    """What the entries are about. Only those that came since it was last remembered are read."""
    journal, listed, known = entry_journal(warehouse), [], 0
    changed_ns = _changed_ns(journal)
    if memo := recall(warehouse.root, _LISTING, None):
        with suppress(DamageError):
            if journal.read(memo["series"][-1][-1])[1] == memo["checksum"]:
                listed = [Series(*each) for each in memo["series"]]
                known = listed[-1].last if memo["changed_ns"] == changed_ns else 0
    last = journal.last_number(known)
    for number in range(listed[-1].last + 1 if listed else 1, last + 1):
        entry = read_entry(warehouse, number)
        about: tuple[Topic, str] = (
            "delivery" if "mailed" in entry.details else entry.kind,
            entry.subject,
        )
        first = listed.pop().first if listed and listed[-1][:2] == about else number
        listed.append(Series(*about, first, number))
    if remembers and last != known:
        memo = {"series": listed, "checksum": journal.read(last)[1], "changed_ns": changed_ns}
        remember(warehouse.root, _LISTING, None, memo)
    return listed


def entries_in(
    warehouse: Warehouse,
    listed: list[Series],
    *topics: Topic,
    subjects: Collection[str] | None = None,
    after: int = 0,
) -> list[Entry]:
    """Those with one of these topics and a number above `after`, oldest first."""
    return [
        read_entry(warehouse, number)
        for series in listed
        if series.topic in topics and (subjects is None or series.subject in subjects)
        for number in series.numbers
        if number > after
    ]


def read_entries(
    warehouse: Warehouse, *topics: Topic, subjects: Collection[str] | None = None, after: int = 0
) -> list[Entry]:
    return entries_in(warehouse, list_entries(warehouse), *topics, subjects=subjects, after=after)


def append_entry(
    warehouse: Warehouse,
    kind: EntryKind,
    subject: str,
    note: str = "",
    details: Mapping[str, Any] | None = None,
    attachments: Mapping[str, bytes] | None = None,
    entered_date: float | None = None,
) -> Entry:
    """Commit an entry together with its attachments, whose names must be plain file names."""
    journal = entry_journal(warehouse)
    with warehouse.lock("entries"), journal.appending(_APPENDED.get(journal.folder, 0)) as number:
        written = {}
        for name, content in (attachments or {}).items():
            path = journal.file_folders[0] / f"{prefix_of(number)}-{name}"
            write_durably(path, content)
            written[name] = Attachment(
                path=path.relative_to(warehouse.root).as_posix(),
                sha256=hashlib.sha256(content).hexdigest(),
            )
        entry = Entry(
            number=number,
            kind=kind,
            subject=subject,
            note=note,
            entered_date=entered_date or time.time(),
            details=dict(details or {}),
            attachments=written,
        )
        journal.commit(number, entry.model_dump(mode="json"))
    _APPENDED[journal.folder] = number
    return entry

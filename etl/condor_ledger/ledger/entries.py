"""The ledger's entries that are not loads: reversals, accepted holes, closings, publications,
erasures, and the steps of the monthly job.
"""

import hashlib
import time
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from condor_ledger.ledger.journal import Journal, prefix_of
from condor_ledger.storage.files import require_checksum, write_durably
from condor_ledger.storage.warehouse import Warehouse

EntryKind = Literal["void", "resolve", "close", "publish", "month_end", "erase"]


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


def read_entries(
    warehouse: Warehouse, kind: EntryKind | None = None, after: int = 0
) -> list[Entry]:
    """The entries with a number above `after`, oldest first."""
    journal = entry_journal(warehouse)
    numbers = range(after + 1, journal.last_number() + 1)
    entries = (Entry.model_validate(journal.read(number)[0]) for number in numbers)
    return [entry for entry in entries if kind in (None, entry.kind)]


def append_entry(
    warehouse: Warehouse,
    kind: EntryKind,
    subject: str,
    note: str = "",
    details: Mapping[str, Any] | None = None,
    attachments: Mapping[str, bytes] | None = None,
) -> Entry:
    """Commit an entry together with its attachments, whose names must be plain file names."""
    journal = entry_journal(warehouse)
    with warehouse.lock("entries"), journal.appending() as number:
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
            entered_date=time.time(),
            details=dict(details or {}),
            attachments=written,
        )
        journal.commit(number, entry.model_dump(mode="json"))
    return entry

"""A copy, outside the warehouse, of each entry about something that left the site.

A restored backup does not know what was sent after it was taken. This copy does.
"""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError
from condor_ledger.ledger.entries import (
    Entry,
    Topic,
    append_entry,
    entries_in,
    entry_journal,
    list_entries,
    read_entries,
    read_entry,
)
from condor_ledger.ledger.outlets import months_with
from condor_ledger.storage.files import has_checksum, make_folder, write_durably
from condor_ledger.storage.warehouse import Warehouse

_TOPICS: tuple[Topic, ...] = ("close", "publish", "month_end", "delivery", "notice")
Identity = tuple[str, str, float]


def _identity(entry: Entry) -> Identity:
    """An entry that is taken back gets another number."""
    return entry.kind, entry.subject, entry.entered_date


class _Head(BaseModel):
    """Replacing it commits what was added to the copy."""

    size_bytes: int = 0
    last_number: int = 0
    last_identity: Identity | None = None
    # The newest erasure that the copy has been through.
    erasure_number: int = 0
    # How many entries had been damaged and set aside.
    lost_entries: int = 0


class SentCopies:
    def __init__(self, config: Config, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._is_kept = config.file is not None
        # Two configurations in one folder have the same monthly_dir, and books of their own.
        name = config.file.stem if config.file else ""
        self.folder = config.schedule.monthly_dir / ".sent" / name
        self._records, self._files = self.folder / "entries.jsonl", self.folder / "files"

    def _head(self) -> _Head:
        with suppress(OSError, ValidationError):
            head = _Head.model_validate_json((self.folder / "head.json").read_bytes())
            if self._is_kept and self._records.stat().st_size >= head.size_bytes:
                return head
        return _Head()

    def _lost_entries(self) -> int:
        return sum(each.topic == "lost" for each in list_entries(self._warehouse))

    def _is_continued(self, head: _Head) -> bool:
        """Whether the ledger still has the newest entry of the copy, and has lost none since."""
        if head.last_number and head.lost_entries != self._lost_entries():
            return False
        if not entry_journal(self._warehouse).path(head.last_number).exists():
            return not head.last_number
        return _identity(read_entry(self._warehouse, head.last_number)) == head.last_identity

    def forgotten(self) -> list[Entry]:
        """What was sent, and is not in the ledger. Oldest first."""
        if self._is_continued(head := self._head()):
            return []
        known = Counter(map(_identity, read_entries(self._warehouse, *_TOPICS)))
        missing = []
        for line in self._records.read_bytes()[: head.size_bytes].splitlines():
            try:
                entry = Entry.model_validate_json(line)
            except ValidationError as error:
                raise self._damage(self._records) from error
            known[_identity(entry)] -= 1
            # A publication that comes back as interrupted is sent again whole, which is always safe.
            if known[_identity(entry)] < 0 and "completes" not in entry.details:
                missing.append(entry)
        return missing

    def _damage(self, path: Path) -> LedgerError:
        return LedgerError(
            f"{path} is damaged, and told of things that were sent and that the ledger lacks. "
            f"Restore a newer backup, or go on without that knowledge: delete {self.folder}"
        )

    def keep(self) -> str | None:
        """Bring the copy up to date, unless it knows more than the ledger. Returns why that failed."""
        try:
            # A month's mails would otherwise each read all those before them.
            listed = list_entries(self._warehouse, remembers=True)
            if self._is_kept and any(each.topic in _TOPICS for each in listed):
                with self._warehouse.lock("copies"):
                    if not self.forgotten():
                        self._write()
        except (OSError, LedgerError) as error:
            return str(error)
        return None

    def _write(self) -> None:
        warehouse, head = self._warehouse, self._head()
        listed, before = list_entries(warehouse), head.model_copy()
        erasure = max((each.last for each in listed if each.topic == "erase"), default=0)
        is_erased = erasure != head.erasure_number and not warehouse.erasing.exists()
        if is_anew := is_erased or not head.last_number or not self._is_continued(head):
            head = _Head(erasure_number=0 if warehouse.erasing.exists() else erasure)
            head.lost_entries = self._lost_entries()
        entries = entries_in(warehouse, listed, *_TOPICS, after=head.last_number)
        if not entries and head == before:
            return
        make_folder(self._files)
        for entry in entries:
            for name, attachment in entry.attachments.items():
                if not has_checksum(path := self._files / attachment.sha256, attachment.sha256):
                    write_durably(path, entry.read_attachment(warehouse, name))
            head.last_number, head.last_identity = entry.number, _identity(entry)
        lines = b"".join(entry.model_dump_json().encode() + b"\n" for entry in entries)
        if is_anew:
            # The old head must not vouch for a part of the new file.
            (self.folder / "head.json").unlink(missing_ok=True)
            write_durably(self._records, lines)
            wanted = {each.sha256 for entry in entries for each in entry.attachments.values()}
            for name in set(os.listdir(self._files)) - wanted:
                (self._files / name).unlink()
        else:
            with self._records.open("r+b") as file:
                file.seek(head.size_bytes)
                file.write(lines)
                file.truncate()
                os.fsync(file.fileno())
        head.size_bytes += len(lines)
        write_durably(self.folder / "head.json", head.model_dump_json().encode())

    def take_back(self) -> None:
        """Enter what was forgotten in the ledger again. Needs the build lock."""
        with self._warehouse.lock("copies"):
            if not (forgotten := self.forgotten()):
                return
            closed = months_with("close", list_entries(self._warehouse))
            for entry in forgotten:
                files = {}
                for name, attachment in entry.attachments.items():
                    if not has_checksum(path := self._files / attachment.sha256, attachment.sha256):
                        raise self._damage(path)
                    files[name] = path.read_bytes()
                if entry.kind != "close" or entry.subject not in closed:
                    about = entry.kind, entry.subject, entry.note, entry.details
                    append_entry(self._warehouse, *about, files, entry.entered_date)
            self._write()

"""The one way in which committed files change: an erasure, which is itself two entries.

The order says who or what is to go, by pseudonyms. The new files then wait in ledger/erasing, and
the second entry commits them with each one's checksum before and after. Only then do they take
the old files' places. The folder stays until the tables are built again, so a kill at any point
leaves it to be found.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from condor_ledger.ledger.entries import (
    Entry,
    append_entry,
    entry_journal,
    list_entries,
    read_entries,
    read_entry,
    set_aside_paths,
)
from condor_ledger.ledger.loads import streams_in
from condor_ledger.storage.files import make_folder, sha256_of, sync, write_durably
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.memos import MEMOS
from condor_ledger.storage.staging import remove_abandoned_stages
from condor_ledger.storage.warehouse import Warehouse

CHECKSUMS, RECORDS = "checksums.json", "records.parquet"
LOAD_RECORDS = "ledger/loads/"


@dataclass
class Erasures:
    """All that has been ordered. It holds for records that arrive later too."""

    # Each pseudonym, with the time up to which its name meant that person.
    people: dict[str, int] = field(default_factory=dict)
    before_month: str = ""
    key_digest: str = ""
    # After a key was lost: the last loads that were held against it, and the time of its last order
    # of a person. Nobody can tell any more whether a job that was queued by then is that person's.
    heads_of_lost_key: dict[str, int] | None = None
    unknown_until_unix: int = 0
    # The orders that no entry has carried out yet, and the entries that changed files.
    open_orders: list[Entry] = field(default_factory=list)
    rewritings: list[Entry] = field(default_factory=list)

    def checked_heads(self, built: Manifest, checks: Sequence[Entry] = ()) -> dict[str, int]:
        """The last load of each stream that was held against the orders. No build takes in any other."""
        known = [built.last_loads, *(e.details["heads"] for e in (*self.rewritings[-1:], *checks))]
        return {name: max(each.get(name, 0) for each in known) for heads in known for name in heads}


def erasures_in(entries: Iterable[Entry]) -> Erasures:
    found = Erasures()
    for entry in (each for each in entries if each.kind == "erase"):
        if CHECKSUMS in entry.attachments:
            found.rewritings.append(entry)
            found.open_orders.clear()
            continue
        found.open_orders.append(entry)
        if "heads_of_lost_key" in entry.details:
            found.heads_of_lost_key = entry.details["heads_of_lost_key"]
            found.unknown_until_unix = max(found.people.values(), default=0)
        found.people |= dict.fromkeys(entry.details["people"], int(entry.entered_date))
        found.before_month = max(found.before_month, entry.details["before_month"])
        found.key_digest = entry.details["key_digest"]
    return found


def read_erasures(warehouse: Warehouse) -> Erasures:
    return erasures_in(read_entries(warehouse, "erase"))


def rewritten_days(entries: Iterable[Entry]) -> set[date]:
    rewritings = erasures_in(entries).rewritings
    return {date.fromisoformat(day) for entry in rewritings for day in entry.details["days"]}


def order_erasure(warehouse: Warehouse, subject: str, key_digest: str, **details: Any) -> None:
    """`details` may give `people`, `before_month` or `heads_of_lost_key`."""
    warehouse.require_newest_format()
    make_folder(warehouse.erasing)
    details = {"people": [], "before_month": "", "key_digest": key_digest} | details
    append_entry(warehouse, "erase", subject, details=details)


def last_check(warehouse: Warehouse) -> list[Entry]:
    checks = [each for each in list_entries(warehouse) if each.topic == "checked"]
    return [read_entry(warehouse, each.last) for each in checks[-1:]]


def record_check(warehouse: Warehouse, heads: dict[str, int]) -> None:
    """These loads hold no erased person. The tables know that too, but may be lost with the key."""
    if not any(entry.details["heads"] == heads for entry in last_check(warehouse)):
        warehouse.require_newest_format()
        append_entry(warehouse, "checked", "loads", details={"heads": heads})


def checksums_of(warehouse: Warehouse, entry: Entry) -> dict[str, dict[str, str]]:
    """For each file that the entry changed, its checksum `before` and `after`."""
    return dict(json.loads(entry.read_attachment(warehouse, CHECKSUMS)))


def _record_versions(warehouse: Warehouse, entries: Sequence[Entry]) -> dict[str, list[str]]:
    """For each record of a load or an entry that was rewritten, its checksums from first to last.

    A record vouches for its files, so both together can be put back as they were before an erasure.
    """
    versions: dict[str, list[str]] = {}
    replaced = set_aside_paths(entries)
    for entry in erasures_in(entries).rewritings:
        for path, checksums in checksums_of(warehouse, entry).items():
            if path.startswith((LOAD_RECORDS, "ledger/entries/")) and path not in replaced:
                versions.setdefault(path, []).extend((checksums["before"], checksums["after"]))
    return versions


def altered_records(warehouse: Warehouse, entries: Sequence[Entry]) -> dict[str, bool]:
    """Those that are not as their last erasure left them, and whether each is an earlier version."""
    found = {
        path: (sha256_of(warehouse.root / path), versions)
        for path, versions in _record_versions(warehouse, entries).items()
        if (warehouse.root / path).is_file()
    }
    altered = {path: now in known for path, (now, known) in found.items() if now != known[-1]}
    # An entry that was set aside may have been a later erasure, which left an unknown version.
    has_lost_entry = bool(read_entries(warehouse, "lost"))
    return {path: is_known for path, is_known in altered.items() if is_known or not has_lost_entry}


def _waiting_path(warehouse: Warehouse, path: str, checksum: str) -> Path:
    return warehouse.erasing / hashlib.sha256(f"{path} {checksum}".encode()).hexdigest()


@contextmanager
def writers_held(warehouse: Warehouse) -> Iterator[None]:
    """Wait for every load and export, and discard the files of those that were killed."""
    with ExitStack() as stack:
        stack.enter_context(warehouse.lock("publish"))
        for stream in streams_in(warehouse):
            stack.enter_context(warehouse.lock(f"load-{stream.folder_name}"))
            stream.journal(warehouse).discard_uncommitted()
        with warehouse.lock("entries"):
            entry_journal(warehouse).discard_uncommitted()
        yield


class Rewriting:
    """Gathers new contents for files of the ledger. Needs every lock of its writers."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.checksums: dict[str, dict[str, str]] = {}
        self.days: set[date] = set()
        make_folder(warehouse.erasing)

    def stage(self, path: str, content: bytes | memoryview) -> str:
        """Returns the new checksum."""
        before, after = sha256_of(self.warehouse.root / path), hashlib.sha256(content).hexdigest()
        if before != after:
            write_durably(_waiting_path(self.warehouse, path, after), content)
            self.checksums[path] = {"before": before, "after": after}
        return after

    def vouch_for(self, path: str) -> None:
        """A record that was looked at again is right as it is, unless it was staged."""
        checksum = sha256_of(self.warehouse.root / path)
        self.checksums.setdefault(path, {"before": checksum, "after": checksum})

    def commit(self, details: dict[str, Any], records: bytes) -> None:
        attachments = {CHECKSUMS: json.dumps(self.checksums, indent=1).encode(), RECORDS: records}
        details = details | {"days": sorted(map(str, self.days)), "files": len(self.checksums)}
        append_entry(self.warehouse, "erase", "carried out", "", details, attachments)
        put_in_place(self.warehouse)


def put_in_place(warehouse: Warehouse) -> None:
    """Finish the latest rewriting, and drop the files of one that was never committed."""
    for entry in read_erasures(warehouse).rewritings[-1:]:
        for path, checksums in checksums_of(warehouse, entry).items():
            if (waiting := _waiting_path(warehouse, path, checksums["after"])).exists():
                os.replace(waiting, warehouse.root / path)
                sync((warehouse.root / path).parent)
    for leftover in warehouse.erasing.iterdir():
        leftover.unlink()


def end_erasure(warehouse: Warehouse) -> None:
    """Once the tables are built: remove what killed commands left, and then the sign of the work."""
    # A damaged file cannot be rewritten, and a memo can be worked out again.
    folders = (warehouse.set_aside, warehouse.root / MEMOS, warehouse.derived / "staged")
    for folder in (*folders, *warehouse.derived.glob("spill-*")):
        shutil.rmtree(folder, ignore_errors=True)
    for leftover in warehouse.derived.rglob(".*.tmp"):
        leftover.unlink(missing_ok=True)
    remove_abandoned_stages(warehouse)
    warehouse.erasing.rmdir()
    sync(warehouse.ledger)

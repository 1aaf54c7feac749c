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
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from condor_ledger.ledger.entries import Entry, append_entry, read_entries
from condor_ledger.storage.files import make_folder, sha256_of, sync, write_durably
from condor_ledger.storage.warehouse import Warehouse

CHECKSUMS, RECORDS = "checksums.json", "records.parquet"


@dataclass
class Erasures:
    """All that has been ordered. It holds for records that arrive later too."""

    # Each pseudonym, with the time up to which its name meant that person.
    people: dict[str, int] = field(default_factory=dict)
    before_month: str = ""
    key_digest: str = ""
    # The orders that no entry has carried out yet, and the entries that changed files.
    open_orders: list[Entry] = field(default_factory=list)
    rewritings: list[Entry] = field(default_factory=list)


def erasures_in(entries: Iterable[Entry]) -> Erasures:
    found = Erasures()
    for entry in (each for each in entries if each.kind == "erase"):
        if CHECKSUMS in entry.attachments:
            found.rewritings.append(entry)
            found.open_orders.clear()
            continue
        found.open_orders.append(entry)
        found.people |= dict.fromkeys(entry.details["people"], int(entry.entered_date))
        found.before_month = max(found.before_month, entry.details["before_month"])
        found.key_digest = entry.details["key_digest"]
    return found


def rewritten_days(entries: Iterable[Entry]) -> set[date]:
    rewritings = erasures_in(entries).rewritings
    return {date.fromisoformat(day) for entry in rewritings for day in entry.details["days"]}


def order_erasure(
    warehouse: Warehouse, key_digest: str, people: Iterable[str] = (), before_month: str = ""
) -> None:
    warehouse.require_newest_format()
    make_folder(warehouse.erasing)
    details = {"people": sorted(people), "before_month": before_month, "key_digest": key_digest}
    append_entry(warehouse, "erase", "old jobs" if before_month else "a person", details=details)


def checksums_of(warehouse: Warehouse, entry: Entry) -> dict[str, dict[str, str]]:
    """For each file that the entry changed, its checksum `before` and `after`."""
    return dict(json.loads(entry.read_attachment(warehouse, CHECKSUMS)))


def _waiting_path(warehouse: Warehouse, path: str, checksum: str) -> Path:
    return warehouse.erasing / hashlib.sha256(f"{path} {checksum}".encode()).hexdigest()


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

    def commit(self, details: dict[str, Any], records: bytes) -> None:
        attachments = {CHECKSUMS: json.dumps(self.checksums, indent=1).encode(), RECORDS: records}
        details = details | {"days": sorted(map(str, self.days)), "files": len(self.checksums)}
        append_entry(self.warehouse, "erase", "carried out", "", details, attachments)
        put_in_place(self.warehouse)


def put_in_place(warehouse: Warehouse) -> None:
    """Finish the latest rewriting, and drop the files of one that was never committed."""
    for entry in erasures_in(read_entries(warehouse)).rewritings[-1:]:
        for path, checksums in checksums_of(warehouse, entry).items():
            if (waiting := _waiting_path(warehouse, path, checksums["after"])).exists():
                os.replace(waiting, warehouse.root / path)
                sync((warehouse.root / path).parent)
    for leftover in warehouse.erasing.iterdir():
        leftover.unlink()


def end_erasure(warehouse: Warehouse) -> None:
    """Once the tables are built: remove what killed commands left, and then the sign of the work."""
    for folder in (warehouse.derived / "staged", *warehouse.derived.glob("spill-*")):
        shutil.rmtree(folder, ignore_errors=True)
    for leftover in warehouse.derived.rglob(".*.tmp"):
        leftover.unlink(missing_ok=True)
    warehouse.erasing.rmdir()
    sync(warehouse.ledger)

"""The files of polls. A queue's latest listing is the one file of the ledger that is ever replaced.

Keeping each listing would cost many times the jobs themselves. So when a listing is replaced, the
jobs that the new one lacks are kept for good as departures, and the rest are known better than before.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from condor_ledger.ledger.index import Index
from condor_ledger.ledger.journal import prefix_of
from condor_ledger.ledger.loads import LedgerFile, Load
from condor_ledger.storage.files import has_checksum
from condor_ledger.storage.parquet import write_file
from condor_ledger.storage.warehouse import Warehouse


def days_in(dates: pa.ChunkedArray) -> list[Any]:
    days = pc.unique(pc.divide(dates, 86_400)).cast(pa.int32()).cast(pa.date32())
    return sorted(days.to_pylist())


def add_file(warehouse: Warehouse, load: Load, kind: str, rows: pa.Table) -> LedgerFile:
    path = f"ledger/{kind}/{load.stream.folder_name}/{prefix_of(load.number)}-0001.parquet"
    size, checksum = write_file(warehouse.root / path, rows)
    file = LedgerFile(
        path=path,
        kind=kind,
        rows=len(rows),
        bytes=size,
        sha256=checksum,
        days=days_in(rows["record_date"]),
        born_days=days_in(rows["born_date"]) if "born_date" in rows.column_names else [],
        first_queued_date=0,
        last_record_date=pc.max(rows["record_date"]).as_py() or 0,
        schedds=[],
        has_routed_jobs=False,
        columns_digest=digest_of_columns(rows),
    )
    load.files.append(file)
    return file


def digest_of_columns(rows: pa.Table) -> str:
    return xxh3_64_hexdigest(" ".join(rows.column_names).encode())


def is_intact(warehouse: Warehouse, file: Mapping[str, Any]) -> bool:
    return has_checksum(warehouse.root / file["path"], file["sha256"])


def latest_listings(index: Index) -> list[dict[str, Any]]:
    """The rows of the file index for each queue's latest listing."""
    listings = index.files.filter(pc.field("kind") == "queue").select(["stream", "path", "sha256"])
    paths = listings.group_by("stream").aggregate([("path", "max")])["path_max"]
    return list(listings.filter(pc.is_in(listings["path"], paths.combine_chunks())).to_pylist())


def lost_listings(warehouse: Warehouse, index: Index) -> list[str]:
    """A backup that was taken during a poll can lack one. The next poll makes up for it."""
    return [file["path"] for file in latest_listings(index) if not is_intact(warehouse, file)]


def delete_replaced_listings(warehouse: Warehouse, index: Index) -> None:
    """Call it with the build lock, once a build of `index` is published."""
    for file in latest_listings(index):
        latest = warehouse.root / file["path"]
        for path in latest.parent.glob("[0-9]*.parquet"):
            if path.name < latest.name:
                with suppress(OSError):
                    path.unlink()

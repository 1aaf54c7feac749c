"""Writes Arrow tables as Parquet files, durably and with their checksum."""

import hashlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from condor_ledger.files import sha256_of, write_durably
from condor_ledger.warehouse.layout import Warehouse
from condor_ledger.warehouse.manifest import Part

_MOSTLY_DISTINCT = {"ad", "ad_hash", "global_job_id", "ce_job_id", "place"}


def _encoding(field: pa.Field) -> str | None:
    if pa.types.is_timestamp(field.type) or field.name in ("record_number", "record_date"):
        return "DELTA_BINARY_PACKED"
    if field.name.endswith(("_date", "_hours")) and pa.types.is_floating(field.type):
        return "BYTE_STREAM_SPLIT" if field.name.endswith("_date") else "PLAIN"
    return "PLAIN" if field.name in _MOSTLY_DISTINCT else None


def encode(table: pa.Table) -> memoryview:
    encodings = {field.name: found for field in table.schema if (found := _encoding(field))}
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name in table.column_names if name not in encodings],
        column_encoding=encodings,
        write_statistics=[
            f.name for f in table.schema if pa.types.is_temporal(f.type) or f.name == "cluster_id"
        ],
        data_page_size=4 * 2**20,
        row_group_size=2**17,
        store_schema=False,
    )
    return memoryview(sink.getvalue())


def write_file(path: Path, table: pa.Table) -> tuple[int, str]:
    """Returns the file's size and its SHA-256."""
    content = encode(table)
    write_durably(path, content)
    return len(content), hashlib.sha256(content).hexdigest()


def write_part(warehouse: Warehouse, stem: str, table: pa.Table) -> Part:
    """Store a derived table under a name made of `stem` and its checksum."""
    content = encode(table)
    checksum = hashlib.sha256(content).hexdigest()
    path = warehouse.derived / "parts" / f"{stem}-{checksum[:16]}.parquet"
    if not (path.exists() and sha256_of(path) == checksum):
        write_durably(path, content)
    relative = path.relative_to(warehouse.root).as_posix()
    return Part(path=relative, bytes=len(content), sha256=checksum)


def read_part(warehouse: Warehouse, part: Part | None) -> pa.Table | None:
    """A derived table, or None if its file is gone or changed."""
    if part is None or not part.is_present(warehouse):
        return None
    content = (warehouse.root / part.path).read_bytes()
    if hashlib.sha256(content).hexdigest() != part.sha256:
        return None
    return pq.ParquetFile(pa.BufferReader(content)).read()

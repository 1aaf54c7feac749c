"""Writes Arrow tables as Parquet files, durably and with their checksum."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from condor_ledger.storage.files import has_checksum, write_durably
from condor_ledger.storage.manifest import Part
from condor_ledger.storage.warehouse import Warehouse

ROW_GROUP_ROWS = 2**16
_MEASURED = re.compile(r".*_(date|seconds)|(raw|used)_.*")
_MOSTLY_DISTINCT = {"ad", "ad_hash", "global_job_id", "ce_job_id", "place"}


def _encoding(field: pa.Field, is_ledger: bool) -> str | None:
    """None stands for a dictionary, which is slow and large where values seldom repeat."""
    name = field.name
    if pa.types.is_timestamp(field.type) or name in ("record_number", "record_date", "born_date"):
        return "DELTA_BINARY_PACKED"
    if pa.types.is_floating(field.type) and _MEASURED.fullmatch(name):
        # The derived tables are for any Parquet reader, and not all know split bytes.
        return "BYTE_STREAM_SPLIT" if is_ledger else "PLAIN"
    return "PLAIN" if name in _MOSTLY_DISTINCT or name.endswith("_hours") else None


def _new_writer(sink: pa.BufferOutputStream, schema: pa.Schema) -> pq.ParquetWriter:
    is_ledger = "record_date" in schema.names
    encodings = {field.name: found for field in schema if (found := _encoding(field, is_ledger))}
    return pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name in schema.names if name not in encodings],
        column_encoding=encodings,
        write_statistics=[
            field.name
            for field in schema
            if pa.types.is_temporal(field.type) or field.name in ("cluster_id", "record_date")
        ],
        data_page_size=2**20,
        write_batch_size=1024 if is_ledger else 2**14,
        store_schema=False,
    )


class Encoder:
    """Makes the content of one file from one or more tables."""

    def __init__(self) -> None:
        self._open: tuple[pa.BufferOutputStream, pq.ParquetWriter] | None = None

    def add(self, table: pa.Table) -> None:
        if self._open is None:
            sink = pa.BufferOutputStream()
            self._open = sink, _new_writer(sink, table.schema)
        self._open[1].write_table(table, ROW_GROUP_ROWS)

    def finish(self) -> memoryview:
        assert self._open
        (sink, writer), self._open = self._open, None
        writer.close()
        return memoryview(sink.getvalue())


def encode(table: pa.Table) -> memoryview:
    encoder = Encoder()
    encoder.add(table)
    return encoder.finish()


def write_file(path: Path, table: pa.Table) -> tuple[int, str]:
    """Returns the file's size and its SHA-256."""
    content = encode(table)
    write_durably(path, content)
    return len(content), hashlib.sha256(content).hexdigest()


def write_part(warehouse: Warehouse, stem: str, table: pa.Table) -> Part:
    return store_part(warehouse, stem, encode(table))


def store_part(warehouse: Warehouse, stem: str, content: memoryview) -> Part:
    """Store a derived file under a name made of `stem` and its checksum."""
    checksum = hashlib.sha256(content).hexdigest()
    path = warehouse.derived / "parts" / f"{stem}-{checksum[:16]}.parquet"
    if not has_checksum(path, checksum):
        write_durably(path, content)
    relative = path.relative_to(warehouse.root).as_posix()
    return Part(path=relative, bytes=len(content), sha256=checksum)


def write_tables(warehouse: Warehouse, tables: Mapping[str, pa.Table]) -> dict[str, Part]:
    """The files of those that have rows."""
    return {name: write_part(warehouse, name, rows) for name, rows in tables.items() if len(rows)}


def read_part(warehouse: Warehouse, part: Part | None) -> pa.Table | None:
    """A derived table, or None if its file is gone or changed."""
    if part is None or not part.is_present(warehouse):
        return None
    content = (warehouse.root / part.path).read_bytes()
    if hashlib.sha256(content).hexdigest() != part.sha256:
        return None
    return pq.ParquetFile(pa.BufferReader(content)).read()

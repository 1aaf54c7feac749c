"""The load records as two tables, loads and files, cached so that old records are not reread."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.errors import DamageError
from condor_ledger.ledger.entries import (
    Entry,
    Series,
    Topic,
    entries_in,
    entry_journal,
    list_entries,
    set_aside_paths,
)
from condor_ledger.ledger.erasures import erasures_in
from condor_ledger.ledger.loads import Load, Stream, streams_in
from condor_ledger.sqlmodels.graph import stored_types
from condor_ledger.storage.database import arrow_schema
from condor_ledger.storage.manifest import Head, Manifest
from condor_ledger.storage.parquet import read_part
from condor_ledger.storage.warehouse import Warehouse

# The entries that a build reads. There are few of these.
BUILT_TOPICS: tuple[Topic, ...] = ("void", "resolve", "close", "erase")


def _schema(table: str) -> pa.Schema:
    return arrow_schema(stored_types(table))


@dataclass(frozen=True)
class Index:
    loads: pa.Table
    files: pa.Table
    heads: dict[str, Head]
    entries: list[Entry]
    series: list[Series]
    # Whether the ledger is what the manifest was built from, plus later loads.
    extends_manifest: bool

    @property
    def entry_count(self) -> int:
        return self.series[-1].last if self.series else 0

    @property
    def last_loads(self) -> dict[str, int]:
        return {stream: head.number for stream, head in self.heads.items()}

    @property
    def voided(self) -> list[str]:
        """A damaged load that still has sound files loses only the others."""
        voids = (
            e for e in self.entries if e.kind == "void" and not e.details.get("keeps_the_rest")
        )
        return list(dict.fromkeys(entry.subject for entry in voids))

    def entries_after(self, manifest: Manifest) -> list[Entry]:
        return [entry for entry in self.entries if entry.number > manifest.entry_count]

    def live_files(self, source_kind: str | None = None) -> pa.Table:
        is_live = pc.invert(pc.is_in(self.loads["load_id"], pa.array(self.voided, pa.string())))
        if source_kind:
            is_live = pc.and_(is_live, pc.equal(self.loads["source_kind"], source_kind))
        load_ids = self.loads["load_id"].filter(is_live).combine_chunks()
        return self.files.filter(pc.is_in(self.files["load_id"], load_ids))


def read_load(warehouse: Warehouse, stream: Stream, number: int) -> Load:
    return Load.model_validate(stream.journal(warehouse).read(number)[0])


def find_load(warehouse: Warehouse, load_id: str) -> Load | None:
    name, _, number = load_id.rpartition(":")
    stream = Stream.named(name)
    is_there = number.isdecimal() and stream.journal(warehouse).path(int(number)).exists()
    return read_load(warehouse, stream, int(number)) if is_there else None


def _tables(loads: list[Load], set_aside: set[str]) -> tuple[pa.Table, pa.Table]:
    load_rows, file_rows = [], []
    for load in loads:
        shared = {"load_id": load.load_id, "stream": str(load.stream), "number": load.number}
        ends = [file.last_record_date for file in load.files if file.kind == "job"]
        summary = load.model_dump(exclude={"files", "cursors"})
        load_rows.append(summary | shared | {"newest_job_date": max(ends, default=None)})
        file_rows += [dict(file) | shared for file in load.files if file.path not in set_aside]
    return (
        pa.Table.from_pylist(load_rows, _schema("load_index")),
        pa.Table.from_pylist(file_rows, _schema("file_index")),
    )


def _cached(warehouse: Warehouse, manifest: Manifest, heads: dict[str, Head]) -> list[pa.Table]:
    """The manifest's two tables, or none if they cannot stand for the records up to `heads`."""
    for name, head in heads.items():
        if Stream.named(name).journal(warehouse).read(head.number)[1] != head.checksum:
            return []
    found = [read_stored(warehouse, manifest, name) for name in ("load_index", "file_index")]
    return [] if any(table is None for table in found) else found


def read_stored(warehouse: Warehouse, manifest: Manifest, name: str) -> pa.Table | None:
    """A table of one file. None unless the build has it, whole and with today's columns."""
    schema = _schema(name)
    if name not in manifest.tables:
        return schema.empty_table() if manifest.has(name) else None
    rows = read_part(warehouse, manifest.tables[name])
    return rows.cast(schema) if rows is not None and rows.schema.names == schema.names else None


def read_index(
    warehouse: Warehouse,
    manifest: Manifest,
    only: Stream | None = None,
    *,
    from_scratch: bool = False,
    as_built: bool = False,
) -> Index:
    """The whole ledger's index, or one stream's. `as_built` leaves out what came after the build."""
    streams = [only] if only else streams_in(warehouse)
    built = {name: head for name, head in manifest.heads.items() if not only or name == str(only)}
    series = list_entries(warehouse)
    if as_built:
        count = manifest.entry_count
        series = [s._replace(last=min(s.last, count)) for s in series if s.first <= count]
    entries = entries_in(warehouse, series, *BUILT_TOPICS)
    news = [entry for entry in entries if entry.number > manifest.entry_count]
    # What was set aside may have been anywhere in the tables.
    from_scratch |= any("set_aside" in entry.details for entry in news)
    try:
        if (series[-1].last if series else 0) < manifest.entry_count:
            entry_journal(warehouse).read(manifest.entry_count)
        cached = _cached(warehouse, manifest, built)
    except DamageError as error:
        error.args = (
            f"{error}\nThe last build read it. If you restored an older ledger on purpose, delete "
            f"{warehouse.derived} and run again.",
        )
        raise
    # An erasure changes the records that the tables were cached from, and names the days to derive.
    is_rewritten = bool(erasures_in(news).rewritings)
    extends_manifest = bool(manifest.tables if is_rewritten else cached) and not from_scratch
    if from_scratch or is_rewritten:
        cached = []
    if only:
        cached = [table.filter(pc.equal(table["stream"], str(only))) for table in cached]
    heads = built if cached else {}
    new_loads = []
    for stream in streams:
        journal = stream.journal(warehouse)
        known = heads[str(stream)].number if str(stream) in heads else 0
        last = journal.last_number()
        if as_built:
            last = built[str(stream)].number if str(stream) in built else 0
        for number in range(known + 1, last + 1):
            body, checksum = journal.read(number)
            new_loads.append(Load.model_validate(body))
            heads[str(stream)] = Head(number=number, checksum=checksum)
    loads, files = _tables(new_loads, set_aside_paths(entries))
    if cached:
        loads, files = pa.concat_tables([cached[0], loads]), pa.concat_tables([cached[1], files])
    return Index(loads, files, heads, entries, series, extends_manifest)

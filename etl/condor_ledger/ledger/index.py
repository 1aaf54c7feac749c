"""The load records as two tables, loads and files, cached so that old records are not reread."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.errors import DamageError
from condor_ledger.ledger.entries import Entry, entry_journal, read_entries
from condor_ledger.ledger.erasures import erasures_in
from condor_ledger.ledger.loads import Load, QueueReading, Stream, streams_in
from condor_ledger.storage.manifest import Head, Manifest
from condor_ledger.storage.parquet import read_part
from condor_ledger.storage.warehouse import Warehouse

_TEXT, _TEXTS, _COUNT, _DAYS = pa.string(), pa.list_(pa.string()), pa.int64(), pa.list_(pa.date32())
_GAP = pa.struct(
    dict.fromkeys(("input", "cause", "after_job_id", "before_job_id"), _TEXT)
    | dict.fromkeys(("after_date", "before_date"), _COUNT)
    | dict.fromkeys(("later_job_id", "follows_load_id", "unread_file"), _TEXT)
    | {"holds_cursor": pa.bool_(), "outlives_void": pa.bool_(), "file_keys": _TEXTS}
)
_LATE_BOUND = pa.struct(
    dict.fromkeys(("input", "after_job_id", "later_job_id"), _TEXT) | {"newest_date": _COUNT}
)
_QUEUE = pa.struct(
    dict.fromkeys(QueueReading.model_fields, _COUNT)
    | {"is_ce": pa.bool_(), "is_asked": pa.bool_(), "schedds": _TEXTS}
)
LOADS = pa.schema(
    dict.fromkeys(("load_id", "stream", "source", "schedd", "source_kind", "command"), _TEXT)
    | dict.fromkeys(("number", "records_read", "stored", "already_known"), _COUNT)
    | dict.fromkeys(("not_final", "rejected", "newest_job_date"), _COUNT)
    | dict.fromkeys(("started_date", "finished_date", "history_held_seconds"), pa.float64())
    | dict.fromkeys(("routes_to", "inputs", "thinned_inputs", "errors"), _TEXTS)
    | {"router": _TEXT, "gaps": pa.list_(_GAP), "late_bounds": pa.list_(_LATE_BOUND)}
    | {"has_rotated": pa.bool_(), "whole_files": _TEXTS, "folder_read_since": _TEXT}
    | {"queue": _QUEUE, "follows_queue_number": _COUNT, "copied_date": pa.float64()}
)
FILES = pa.schema(
    dict.fromkeys(("load_id", "stream", "path", "kind", "sha256", "columns_digest"), _TEXT)
    | dict.fromkeys(("number", "rows", "first_queued_date", "last_record_date"), _COUNT)
    | {"days": _DAYS, "born_days": _DAYS, "schedds": _TEXTS, "has_routed_jobs": pa.bool_()}
    | {"opening_date": _COUNT}
)


@dataclass(frozen=True)
class Index:
    loads: pa.Table
    files: pa.Table
    heads: dict[str, Head]
    entries: list[Entry]
    # Whether the ledger is what the manifest was built from, plus later loads.
    extends_manifest: bool

    @property
    def voided(self) -> list[str]:
        return [entry.subject for entry in self.entries if entry.kind == "void"]

    def live_files(self, source_kind: str | None = None) -> pa.Table:
        is_live = pc.invert(pc.is_in(self.loads["load_id"], pa.array(self.voided, _TEXT)))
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


def _tables(loads: list[Load]) -> tuple[pa.Table, pa.Table]:
    load_rows, file_rows = [], []
    for load in loads:
        shared = {"load_id": load.load_id, "stream": str(load.stream), "number": load.number}
        ends = [file.last_record_date for file in load.files if file.kind == "job"]
        summary = load.model_dump(exclude={"files", "cursors"})
        load_rows.append(summary | shared | {"newest_job_date": max(ends, default=None)})
        file_rows += [dict(file) | shared for file in load.files]
    return pa.Table.from_pylist(load_rows, LOADS), pa.Table.from_pylist(file_rows, FILES)


def _cached(warehouse: Warehouse, manifest: Manifest, heads: dict[str, Head]) -> list[pa.Table]:
    """The manifest's two tables, or none if they cannot stand for the records up to `heads`."""
    for name, head in heads.items():
        if Stream.named(name).journal(warehouse).read(head.number)[1] != head.checksum:
            return []
    found = [
        read_part(warehouse, manifest.tables.get(name)) for name in ("load_index", "file_index")
    ]
    pairs = zip(found, (LOADS, FILES), strict=True)
    usable = [
        t.cast(schema) for t, schema in pairs if t is not None and t.schema.names == schema.names
    ]
    return usable if len(usable) == 2 else []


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
    entries = read_entries(warehouse)
    try:
        if len(entries) < manifest.entry_count:
            entry_journal(warehouse).read(manifest.entry_count)
        cached = _cached(warehouse, manifest, built)
    except DamageError as error:
        raise DamageError(
            f"{error.finding}, though the last build read it. If you restored an older ledger on "
            f"purpose, delete {warehouse.derived} and run again. Otherwise the ledger is damaged"
        ) from error
    if as_built:
        entries = entries[: manifest.entry_count]
    # An erasure changes the records that the tables were cached from, and names the days to derive.
    is_rewritten = bool(erasures_in(entries[manifest.entry_count :]).rewritings)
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
    loads, files = _tables(new_loads)
    if cached:
        loads, files = pa.concat_tables([cached[0], loads]), pa.concat_tables([cached[1], files])
    return Index(loads, files, heads, entries, extends_manifest)

"""Fills one load: parses blocks, sorts records into kinds, skips the known, writes the files."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.classads.blocks import Block
from condor_ledger.classads.parser import Parser
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.config.model import Config
from condor_ledger.ledger.dedup import KnownRecords
from condor_ledger.ledger.journal import prefix_of
from condor_ledger.ledger.kinds import FIXED_COLUMNS, KINDS
from condor_ledger.ledger.loads import LedgerFile, Load
from condor_ledger.ledger.polls import days_in, digest_of_columns
from condor_ledger.sqlmodels.graph import LOAD
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.parquet import write_file
from condor_ledger.storage.threads import TimeoutLock
from condor_ledger.storage.warehouse import Warehouse

_FILE_RECORDS = 100_000
_SORTED_KINDS = [name for name, kind in KINDS.items() if kind.is_counted]
# Streams wait for their daemons in parallel, but share one budget of threads and memory.
# One whose file system hangs must not keep the others from committing.
_READING = TimeoutLock(patience_seconds=30)
_MACROS_LOCK = threading.Lock()


class Job(NamedTuple):
    """A point in a history, by the job recorded there."""

    global_job_id: str
    date: int


class Span(NamedTuple):
    """The first and last finished job of some records, in the order that they were read."""

    first: Job | None = None
    last: Job | None = None
    has_last_stored_job: bool = False


@cache
def _create_macros() -> None:
    with database.shared_cursor() as cursor:
        Session(LOAD, cursor).create(LOAD.needs("record_kinds") - {"records"})


def classify(records: pa.Table, input_name: str, load: Load, is_of_known_schedd: bool) -> pa.Table:
    """The records with all that the ledger stores of them, and each one's `kind`."""
    size = len(records)
    columns = dict(zip(records.column_names, records.columns, strict=True)) | {
        "load_id": pa.repeat(load.load_id, size),
        "is_of_known_schedd": pa.repeat(is_of_known_schedd, size),
        "input": pa.repeat(input_name, size),
        "record_number": pa.array(np.arange(size) + load.records_read + 1),
    }
    given = pa.table({name: columns[name] for name in LOAD.inputs["records"].types})
    with _MACROS_LOCK:
        _create_macros()
    with database.shared_cursor() as cursor, database.registered(cursor, given, "records"):
        verdicts = database.table(cursor, LOAD.text("record_kinds"))
    return pa.table(columns | {name: verdicts[name] for name in verdicts.column_names})


def _stored_form(kind: str, records: pa.Table) -> pa.Table:
    names = [name for name in KINDS[kind].columns() if name not in FIXED_COLUMNS]
    stored = records.select(names)
    if "place" not in names:
        return stored
    by_line = pc.binary_join_element_wise(
        records["origin"], records["line"].cast(pa.string()), ", line "
    )
    return stored.set_column(names.index("place"), "place", pc.coalesce(records["place"], by_line))


class LoadWriter:
    """Adds to `load`'s counts and files. Committing the load is the caller's step."""

    def __init__(
        self,
        config: Config,
        warehouse: Warehouse,
        load: Load,
        known: KnownRecords,
        on_progress: Callable[[int, int], None],
    ) -> None:
        self._warehouse = warehouse
        self._load = load
        self._known = known
        self._is_of_known_schedd = load.source in config.sources
        self._on_progress = on_progress
        self._parser = Parser(Scrubber(config.drop_attributes))
        budget = ResourceBudget(config.limits)
        self._file_bytes = budget.ledger_file_bytes
        self._threads = budget.helper_threads
        self._pool = budget.helpers()
        self._writing: deque[Future[LedgerFile]] = deque()
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0
        self._input = ""
        self._files_started = 0

    def add(
        self, input_name: str, blocks: Iterable[Block], last_stored_job: str | None = None
    ) -> Span:
        """Take in blocks, and say whether `last_stored_job` was among them.

        If the blocks stop with an error, those that came before it are still stored.
        """
        self._input, self._last_stored_job, self._span = input_name, last_stored_job, Span()
        parsing: deque[tuple[int, Future[pa.Table]]] = deque()
        with _READING.held():
            try:
                for block in blocks:
                    _READING.note_progress()
                    parsing.append((len(block.data), self._pool.submit(self._parser.parse, block)))
                    if len(parsing) > self._threads:
                        self._gather(*parsing.popleft())
            finally:
                while parsing:
                    self._gather(*parsing.popleft())
                self._flush()
        return self._span

    def _gather(self, size: int, parsed: Future[pa.Table]) -> None:
        self._waiting.append(parsed.result())
        self._waiting_bytes += size
        self._on_progress(len(self._waiting[-1]), size)
        if self._waiting_bytes >= self._file_bytes or sum(map(len, self._waiting)) >= _FILE_RECORDS:
            self._flush()

    def _flush(self) -> None:
        tables, self._waiting, self._waiting_bytes = self._waiting, [], 0
        if not any(map(len, tables)):
            return
        load = self._load
        records = classify(pa.concat_tables(tables), self._input, load, self._is_of_known_schedd)
        is_kind = {kind: pc.equal(records["kind"], kind).to_numpy() for kind in _SORTED_KINDS}
        is_wanted = np.logical_or.reduce(list(is_kind.values()))
        is_new = is_wanted.copy()
        is_new[is_wanted] = self._known.admit(
            records.select(["kind", "record_date", "ad_hash"]).filter(is_wanted)
        )
        self._extend_span(records.select(["global_job_id", "record_date"]).filter(is_kind["job"]))

        rejected = int((is_new & is_kind["reject"]).sum())
        load.records_read += len(records)
        load.not_final += int((~is_wanted).sum())
        load.already_known += int((is_wanted & ~is_new).sum())
        load.rejected += rejected
        load.stored += int(is_new.sum()) - rejected

        chosen = {kind: mask & is_new for kind, mask in is_kind.items()}
        chosen["sighting"] = is_kind["job"] & ~is_new
        for kind, mask in chosen.items():
            if mask.any():
                # Nothing is read during this wait, so the cores need other files to work on.
                self._wait_for_files(
                    at_most=max(self._threads - 1, 0) // 2 if len(records) > 1000 else 8
                )
                self._files_started += 1
                self._writing.append(
                    self._pool.submit(self._write, kind, self._files_started, records, mask)
                )

    def _extend_span(self, jobs: pa.Table) -> None:
        if len(jobs):
            first, last = (Job(*row.values()) for row in jobs.take([0, len(jobs) - 1]).to_pylist())
            is_last_stored_job = pc.equal(jobs["global_job_id"], self._last_stored_job or "")
            has_last_stored_job = (
                self._span.has_last_stored_job or pc.any(is_last_stored_job).as_py()
            )
            self._span = Span(self._span.first or first, last, has_last_stored_job)

    def _write(self, kind: str, number: int, records: pa.Table, mask: np.ndarray) -> LedgerFile:
        stream = self._load.stream
        path = f"ledger/{kind}/{stream.folder_name}/{prefix_of(self._load.number)}-{number:04d}.parquet"
        stored = _stored_form(kind, records)
        if not mask.all():
            stored = stored.filter(mask)
        size, checksum = write_file(self._warehouse.root / path, stored)
        described = ["record_date", "born_date", "q_date", "global_job_id", "routed_from_job_id"]
        rows = records.select(described).filter(mask)
        schedds = pc.list_element(pc.split_pattern(rows["global_job_id"], "#", max_splits=1), 0)
        queued = pc.min(rows["q_date"].fill_null(0)).as_py()
        return LedgerFile(
            path=path,
            kind=kind,
            rows=len(rows),
            bytes=size,
            sha256=checksum,
            days=days_in(rows["record_date"]),
            born_days=days_in(rows["born_date"]),
            first_queued_date=int(min(max(queued, 0), 2**40)),
            last_record_date=pc.max(rows["record_date"]).as_py(),
            opening_date=rows["record_date"][0].as_py(),
            schedds=sorted(pc.unique(schedds).drop_null().to_pylist()) if kind == "job" else [],
            has_routed_jobs=rows["routed_from_job_id"].null_count < len(rows),
            columns_digest=digest_of_columns(stored),
        )

    def _wait_for_files(self, at_most: int) -> None:
        while len(self._writing) > at_most:
            self._load.files.append(self._writing.popleft().result())

    def finish(self) -> None:
        """Return once every file is on disk, or raise what stopped one. More may be added."""
        self._wait_for_files(at_most=0)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        # The build that follows needs the memory.
        pa.default_memory_pool().release_unused()

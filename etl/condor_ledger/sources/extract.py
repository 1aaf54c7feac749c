"""Moves what is new from the sources into the ledger, one load for each stream."""

import glob
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from condor_ledger.config.model import MACHINE_ADS, Config, Source, source_name
from condor_ledger.errors import DamageError, LedgerError, SourceError, UsageError
from condor_ledger.ledger.dedup import KnownRecords
from condor_ledger.ledger.index import Index, find_load, read_index, read_load
from condor_ledger.ledger.loads import Cursor, Load, Stream
from condor_ledger.ledger.streams import EVERY_SCHEDD, is_polled
from condor_ledger.ledger.writer import LoadWriter
from condor_ledger.progress import Progress
from condor_ledger.sources.base import Input, ReadContext, ReadResult
from condor_ledger.sources.continuity import Continuity
from condor_ledger.sources.imports import Files
from condor_ledger.sources.inputs import inputs_of
from condor_ledger.sources.polls.poll import poll_stream
from condor_ledger.sources.streams import discover, stored_schedds
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.threads import map_in_threads
from condor_ledger.storage.warehouse import Warehouse


def extract(
    config: Config,
    warehouse: Warehouse,
    streams: Sequence[Stream],
    progress: Progress,
    *,
    reads_history: bool = True,
) -> list[Load]:
    """Read the streams in parallel. One that fails commits a load that says why."""
    has_queues = any(source.queue for source in config.sources.values())

    def read(stream: Stream, failure: SourceError | None = None) -> list[Load]:
        # The queue comes first. A job that ends in between is then seen twice, and not never.
        is_due = is_polled(config, stream) and (has_queues or not reads_history)
        loads = [poll_stream(config, warehouse, stream, failure)] if is_due else []
        if reads_history:
            failed = failure and [Input("remote_history", "the collector", _failing(failure))]
            inputs = failed or inputs_of(config, stream)
            loads.append(_load(config, warehouse, stream, inputs, progress))
        return loads

    def extract_one(stream: Stream) -> list[Load]:
        if stream.schedd != EVERY_SCHEDD:
            return read(stream)
        try:
            found = discover(config, warehouse, stream)
        except SourceError as error:
            names = stored_schedds(config, warehouse, stream.source) or [EVERY_SCHEDD]
            return [load for name in names for load in read(Stream(stream.source, name), error)]
        return extract(config, warehouse, found, progress, reads_history=reads_history)

    at_once = ResourceBudget(config.limits).streams_at_once
    return [load for loads in map_in_threads(extract_one, streams, at_once) for load in loads]


def stream_of_import(source: str) -> Stream:
    try:
        return Stream(source if source == MACHINE_ADS else source_name(source))
    except ValueError as error:
        raise UsageError(f"--source {source!r}: {error}.") from error


def import_files(
    config: Config, warehouse: Warehouse, stream: Stream, files: Files, progress: Progress
) -> Load:
    inputs = [Input("import", files.description, files.read)]
    return _load(config, warehouse, stream, inputs, progress, "import")


def _failing(error: SourceError) -> Callable[[ReadContext], ReadResult]:
    def read(_: ReadContext) -> ReadResult:
        raise error

    return read


def _resume_point(
    warehouse: Warehouse, stream: Stream, index: Index, number: int, kind: str
) -> tuple[dict[str, Cursor], list[int]]:
    """The cursors to start from: the last ones, or those from before a newly voided load."""
    if number == 1:
        return {}, []
    last = read_load(warehouse, stream, number - 1)
    voided = set(index.voided)
    reversed_numbers = [
        int(entry.subject.rpartition(":")[2])
        for entry in index.entries
        if entry.kind == "void" and entry.subject.rpartition(":")[0] == str(stream)
    ]
    newly = [n for n in Counter(reversed_numbers) - Counter(last.rewound_for) if n < number]
    resume = min(newly, default=number) - 1
    while resume and stream.load_id(resume) in voided:
        resume -= 1
    earlier = read_load(warehouse, stream, resume) if resume else None
    # The kind decides an ad's side, so a corrected kind reads everything again.
    cursors = earlier.cursors if earlier and earlier.source_kind == kind else {}
    return cursors, sorted(reversed_numbers)


def _copied_date(source: Source) -> float | None:
    """A history beside a queue file may be a copy that lags, unless it lies in a schedd's spool."""
    if not isinstance(source.queue, Path) or not source.history or source.per_job_dir:
        return None
    with suppress(OSError):
        if source.history.with_name("job_queue.log").exists():
            return None
        files = source.history.parent.glob(f"{glob.escape(source.history.name)}*")
        return max((path.stat().st_mtime for path in files), default=0)
    return 0


def _load(
    config: Config,
    warehouse: Warehouse,
    stream: Stream,
    inputs: list[Input],
    progress: Progress,
    command: Literal["run", "import"] = "run",
) -> Load:
    source = config.sources.get(stream.source) or Source.model_construct()
    journal = stream.journal(warehouse)
    with warehouse.lock(f"load-{stream.folder_name}"):
        index = read_index(warehouse, read_manifest(warehouse), only=stream)
        with journal.appending() as number:
            kind = "machines" if stream.source == MACHINE_ADS else source.kind
            cursors, rewound_for = _resume_point(warehouse, stream, index, number, kind)
            load = Load(
                source=stream.source,
                schedd=stream.schedd,
                number=number,
                command=command,
                source_kind=kind,
                routes_to=source.routes_to,
                router=source.router,
                started_date=time.time(),
                cursors=cursors,
                rewound_for=rewound_for,
            )
            if command == "run" and source.queue:
                load.follows_queue_number = stream.polled.journal(warehouse).last_number()
                load.copied_date = _copied_date(source)
            continuity = Continuity(warehouse, index, load, inputs)
            task = progress.task(str(stream), "records")
            known = KnownRecords(warehouse, index.live_files(source_kind=kind))
            cache_folder = warehouse.derived / "seen" / stream.folder_name
            with closing(LoadWriter(config, warehouse, load, known, task.advance)) as writer:
                budget = ResourceBudget(config.limits)
                reads = []
                for each in inputs:
                    context = ReadContext(
                        name=each.name,
                        writer=writer,
                        budget=budget,
                        cursor=cursors.get(each.name, {}),
                        cache_folder=cache_folder,
                        expect=task.expect,
                        load=load,
                        find_load=partial(find_load, warehouse),
                        awaited_files=continuity.awaited_files,
                    )
                    reads.append((each, context, _read(each, context)))
                writer.finish()
            for each, context, result in reads:
                if not result.has_failed:
                    continuity.judge(each, context, result)
                _record(result, each, load)
            load.late_bounds = continuity.late_bounds()
            load.finished_date = time.time()
            journal.commit(number, load.model_dump(mode="json"))
        for _, _, result in reads:
            _after_commit(result, load)
    task.finish()
    return load


def _read(source_input: Input, context: ReadContext) -> ReadResult:
    """Read one input into the load. Its failure costs the other inputs nothing."""
    try:
        return source_input.read(context)
    except DamageError:
        raise
    except LedgerError as error:
        return ReadResult(context.cursor, errors=[str(error)], has_failed=True)


def _record(result: ReadResult, source_input: Input, load: Load) -> None:
    load.inputs.append(source_input.description)
    load.errors += result.errors
    if result.cursor or source_input.name in load.cursors:
        load.cursors[source_input.name] = result.cursor
    if result.was_thinned:
        load.thinned_inputs.append(source_input.name)
    load.gaps += filter(None, [result.lost_place, *result.gaps])
    load.whole_files += result.whole_files
    load.has_rotated |= result.has_rotated
    if result.history_held_seconds is not None:
        load.history_held_seconds = result.history_held_seconds


def _after_commit(result: ReadResult, load: Load) -> None:
    try:
        if result.after_commit:
            result.after_commit()
    except OSError as error:
        load.undeleted = (
            f"{error.filename} is stored but cannot be deleted: {error.strerror}. "
            "Give this user write access to its folder, or unset delete_per_job_files."
        )

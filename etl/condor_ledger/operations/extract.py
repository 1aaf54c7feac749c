"""Moves what is new from the sources into the ledger, one load for each stream."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

from condor_ledger.config.model import MACHINE_ADS, Config, Source, source_name
from condor_ledger.errors import DamageError, LedgerError, SourceError, UsageError
from condor_ledger.progress import Progress
from condor_ledger.sources.base import Input, Reading, Turn
from condor_ledger.sources.imports import Files
from condor_ledger.sources.inputs import inputs_of
from condor_ledger.sources.remote import is_ignored, list_schedds
from condor_ledger.turnstile import side_by_side
from condor_ledger.warehouse.allowance import Allowance
from condor_ledger.warehouse.index import Index, read_index, read_load
from condor_ledger.warehouse.known import KnownRecords
from condor_ledger.warehouse.layout import Warehouse
from condor_ledger.warehouse.loads import Cursor, Load, Stream, streams_in
from condor_ledger.warehouse.manifest import read_manifest
from condor_ledger.warehouse.writer import LoadWriter

# In the place of a schedd's name: ask the collector which schedds there are.
EVERY_SCHEDD = "*"


def configured_streams(config: Config, only: Sequence[str] = ()) -> list[Stream]:
    """The streams of all sources, or of those named. Asks no daemon."""
    has_machine_ads = bool(config.benchmarks.machine_ads or config.benchmarks.collector)
    streams = []
    for name in dict.fromkeys(only or [*config.sources, *[MACHINE_ADS] * has_machine_ads]):
        if name == MACHINE_ADS and has_machine_ads:
            streams.append(Stream(name))
            continue
        source = config.source(name)
        if source.has_files:
            streams.append(Stream(name))
        if source.is_remote:
            streams.append(Stream(name, source.schedd or EVERY_SCHEDD))
    return streams


def stored_schedds(config: Config, warehouse: Warehouse, name: str) -> list[str]:
    """The schedds that a collector's source has read before, and must still find."""
    stored = [stream.schedd for stream in streams_in(warehouse) if stream.source == name]
    source = config.source(name)
    return [s for s in stored if s and s != EVERY_SCHEDD and not is_ignored(source, s)]


def discover(config: Config, warehouse: Warehouse, stream: Stream) -> list[Stream]:
    """One stream for each schedd that `stream` stands for."""
    if stream.schedd != EVERY_SCHEDD:
        return [stream]
    source = config.source(stream.source)
    names = {*list_schedds(source), *stored_schedds(config, warehouse, stream.source)}
    if not names:
        raise SourceError(
            f"The collector {source.collector} lists no schedd. "
            f"Check it with: condor_status -pool {source.collector} -schedd"
        )
    return [Stream(stream.source, name) for name in sorted(names)]


def extract(
    config: Config, warehouse: Warehouse, streams: Sequence[Stream], progress: Progress
) -> list[Load]:
    """Read the streams side by side. One that fails commits a load that says why."""

    def extract_one(stream: Stream) -> list[Load]:
        if stream.schedd != EVERY_SCHEDD:
            return [_load(config, warehouse, stream, inputs_of(config, stream), progress)]
        try:
            found = discover(config, warehouse, stream)
        except SourceError as error:
            failed = [Input("remote_history", "the collector", _failing(error))]
            names = stored_schedds(config, warehouse, stream.source) or [EVERY_SCHEDD]
            return [
                _load(config, warehouse, Stream(stream.source, n), failed, progress) for n in names
            ]
        return extract(config, warehouse, found, progress)

    at_once = Allowance(config.limits).streams_at_once
    return [load for loads in side_by_side(extract_one, streams, at_once) for load in loads]


def import_files(config: Config, paths: Sequence[Path], source: str, progress: Progress) -> Load:
    try:
        stream = Stream(source if source == MACHINE_ADS else source_name(source))
    except ValueError as error:
        raise UsageError(f"--source {source!r}: {error}.") from error
    files = Files(paths)
    warehouse = Warehouse.open(config.warehouse, create=True)
    inputs = [Input("import", files.description, files.read)]
    return _load(config, warehouse, stream, inputs, progress, "import")


def _failing(error: SourceError) -> Callable[[Turn], Reading]:
    def read(_: Turn) -> Reading:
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
        int(load_id.rpartition(":")[2])
        for load_id in voided
        if load_id.rpartition(":")[0] == str(stream)
    ]
    newly = [n for n in set(reversed_numbers) - set(last.rewound_for) if n < number]
    resume = min(newly, default=number) - 1
    while resume and stream.load_id(resume) in voided:
        resume -= 1
    earlier = read_load(warehouse, stream, resume) if resume else None
    # The kind decides an ad's side, so a corrected kind reads everything again.
    cursors = earlier.cursors if earlier and earlier.source_kind == kind else {}
    return cursors, sorted(reversed_numbers)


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
            task = progress.task(str(stream), "records")
            known = KnownRecords(warehouse, index.live_files(source_kind=kind))
            cache_folder = warehouse.derived / "seen" / stream.folder_name
            with closing(LoadWriter(config, warehouse, load, known, task.advance)) as writer:
                allowance = Allowance(config.limits)
                readings = []
                for each in inputs:
                    cursor = cursors.get(each.name, {})
                    turn = Turn(each.name, writer, allowance, cursor, cache_folder, task.expect)
                    readings.append(_read(each, turn, load))
                writer.finish()
            load.finished_date = time.time()
            journal.commit(number, load.model_dump(mode="json"))
        for reading in readings:
            _after_commit(reading, load)
    task.finish()
    return load


def _read(source_input: Input, turn: Turn, load: Load) -> Reading:
    """Read one input into the load. Its failure costs the other inputs nothing."""
    load.inputs.append(f"{source_input.name}: {source_input.location}")
    try:
        reading = source_input.read(turn)
    except DamageError:
        raise
    except LedgerError as error:
        reading = Reading(turn.cursor, errors=[str(error)])
    load.errors += reading.errors
    if reading.cursor or turn.name in load.cursors:
        load.cursors[turn.name] = reading.cursor
    if reading.was_thinned:
        load.thinned_inputs.append(turn.name)
    if reading.gap:
        load.gaps.append(reading.gap)
    if reading.history_held_seconds is not None:
        load.history_held_seconds = reading.history_held_seconds
    return reading


def _after_commit(reading: Reading, load: Load) -> None:
    try:
        if reading.after_commit:
            reading.after_commit()
    except OSError as error:
        load.errors.append(
            f"{error.filename} is stored but cannot be deleted: {error.strerror}. "
            "Give this user write access to its folder, or unset delete_per_job_files."
        )

"""Whether a read went on from where the schedd's jobs were last read, and if not, between which
jobs the break lies. A reader knows only its own cursor; this also knows the rest of the ledger.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.ledger.index import Index, read_index, read_load
from condor_ledger.ledger.loads import Gap, LateBound, Load, Stream
from condor_ledger.ledger.reader import read_records
from condor_ledger.ledger.writer import Job
from condor_ledger.resources import constant
from condor_ledger.sources import folders, history_files
from condor_ledger.sources.base import Input, ReadContext, ReadResult, gap_between
from condor_ledger.sources.remote import schedd
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.warehouse import Warehouse

# The inputs that follow a schedd's jobs in order, and how to find the last job in their cursors.
_LAST_JOB_IN = {
    "history": history_files.last_job_in,
    "per_job_dir": folders.last_job_in,
    "remote_history": schedd.last_job_in,
}
_DATE_TOLERANCE_SECONDS = constant("date_tolerance_seconds")
_READ_ELSEWHERE = (
    "this input does not reach back to the last job that {load_id} read from its schedd. "
    "After renaming or moving a source, run before its history rotates"
)
_LACKS_JOBS_AHEAD = "the history that came back lacks jobs that were read while a part was damaged"
# In a cursor that stayed behind damage: the ids at which the reads past the damage ended.
_JOBS_AHEAD = "jobs_ahead"


class _Position(NamedTuple):
    """Where a load left one of its inputs."""

    load: Load
    input: str
    job: Job


def _positions(load: Load) -> Iterator[_Position]:
    for name, last_job_in in _LAST_JOB_IN.items():
        if job := last_job_in(load.cursors.get(name, {})):
            yield _Position(load, name, job)


def _schedd_of(job: Job) -> str:
    return job.global_job_id.partition("#")[0]


def _schedds_in(jobs: pa.Table) -> set[str]:
    names = pc.list_element(pc.split_pattern(jobs["global_job_id"], "#", max_splits=1), 0)
    return set(pc.unique(names).to_pylist())


def _holds(jobs: pa.Table, global_job_id: str) -> bool:
    return bool(pc.any(pc.equal(jobs["global_job_id"], global_job_id)).as_py())


def _missing_from(jobs: pa.Table, global_job_ids: Iterable[str]) -> list[str]:
    return [each for each in global_job_ids if not _holds(jobs, each)]


def _jobs_ahead(load: Load | None, name: str) -> list[str]:
    return list(load.cursors.get(name, {}).get(_JOBS_AHEAD, [])) if load else []


def _reaches(jobs: pa.Table, position: _Position) -> bool:
    ahead = _jobs_ahead(position.load, position.input)
    return not _missing_from(jobs, [position.job.global_job_id, *ahead])


def _first_of(jobs: pa.Table) -> Job | None:
    rows = jobs.select(["global_job_id", "record_date"]).slice(0, 1).to_pylist()
    return Job(*rows[0].values()) if rows else None


class Continuity:
    """For one load, before it reads. `index` is that of the load's own stream."""

    def __init__(
        self, warehouse: Warehouse, index: Index, load: Load, inputs: Sequence[Input]
    ) -> None:
        self._warehouse = warehouse
        self._index = index
        self._load = load
        self._starts = {position.input: position.job for position in _positions(load)}
        self._is_continued = any(each.name in self._starts for each in inputs)
        self._previous = (
            read_load(warehouse, load.stream, load.number - 1) if load.number > 1 else None
        )
        self._is_rewound = bool(self._previous and self._previous.cursors != load.cursors)
        load.continued_loads = list(self._previous.continued_loads) if self._previous else []

    @cached_property
    def _whole_index(self) -> Index:
        return read_index(self._warehouse, read_manifest(self._warehouse))

    @cached_property
    def awaited_files(self) -> frozenset[str]:
        """The keys of files that some load could not read to their end."""
        is_own_enough = self._load.command == "run" and self._is_continued
        loads = (self._index if is_own_enough else self._whole_index).loads
        keys = pc.struct_field(pc.list_flatten(loads["gaps"]), "file_keys")
        return frozenset(pc.list_flatten(keys).to_pylist())

    def judge(self, source_input: Input, context: ReadContext, result: ReadResult) -> None:
        """Put the verdict in `result`, in place of what the reader concluded from its cursor.

        Ask once all inputs are read and the load's files are written.
        """
        name = source_input.name
        if name not in _LAST_JOB_IN:
            return
        start = self._starts.get(name)
        predecessors = self._predecessors(name, start, result)
        ahead = _jobs_ahead(self._previous, name)
        if not (result.lost_place or predecessors or ahead):
            return
        jobs = self._jobs_read(name)
        if start and not result.lost_place and _missing_from(jobs, ahead):
            result.lost_place = gap_between(name, start, _first_of(jobs), _LACKS_JOBS_AHEAD)
        # A rewound read passes the voided loads' jobs again. What they lost has its own hole.
        if predecessors := _of_same_history(predecessors, jobs, source_input):
            if reached := [each.load for each in predecessors if _reaches(jobs, each)]:
                others = (load for load in reached if load is not self._previous)
                self._load.continued_loads += (load.load_id for load in others)
                result.lost_place = None
                return
            if not (result.errors and not len(jobs)):
                newest = max(predecessors, key=lambda each: each.job.date)
                result.lost_place = self._gap_after(newest, name, _first_of(jobs))
        if (gap := result.lost_place) and gap.after_job_id:
            self._bound(gap, jobs, is_newness_known=bool(start) and not self._is_rewound)
            # Keeping the cursor makes the next read report the gap again, with a bound if it can.
            is_unsettled = bool(result.errors) or not gap.later_job_id
            if is_unsettled and name != "per_job_dir" and (start or not len(jobs)):
                # After a rewind, the place that went missing is not the one that we started from.
                own = (p.load for p in predecessors if p.load is self._previous and p.input == name)
                held = next((load.cursors[name] for load in own), context.cursor)
                ahead = _still_ahead(ahead, gap, jobs, _LAST_JOB_IN[name](result.cursor))
                result.cursor = held | {_JOBS_AHEAD: ahead} if ahead else held
                gap.later_job_id, gap.holds_cursor = None, True

    def _predecessors(self, name: str, start: Job | None, result: ReadResult) -> list[_Position]:
        """The positions that this read has to reach, other than that of its own cursor."""
        own = list(_positions(self._previous)) if self._previous else []
        if latest := [each for each in own if each.input == name]:
            # Per-job files may be deleted once they are read, so a folder need not hold them again.
            return [] if latest[0].job == start or name == "per_job_dir" else latest
        if self._is_continued or result.is_continued:
            return []
        return own + [position for load in self._other_heads for position in _positions(load)]

    @cached_property
    def _other_heads(self) -> list[Load]:
        """The last load of each stream that this one could be the next name of."""
        others = (
            read_load(self._warehouse, Stream.named(stream), head.number)
            for stream, head in self._whole_index.heads.items()
            if stream != str(self._load.stream)
        )
        heads = [load for load in others if load.source_kind == self._load.source_kind]
        continued = {
            name for head in heads if any(_positions(head)) for name in head.continued_loads
        }
        return [head for head in heads if head.load_id not in continued]

    def late_bounds(self) -> list[LateBound]:
        """For the gaps that still wait for a job after them. Ask once the load's files are written."""
        load = self._load
        waiting = list(self._previous.late_bounds) if self._previous else []
        if load.command == "run" and not self._is_continued:
            waiting[:0] = (
                bound
                for head in self._other_heads
                for bound in head.late_bounds
                if bound.after_job_id.partition("#")[0] in self._schedds_read
            )
        bounds = {
            (bound.input, bound.after_job_id): self._with_later_job(bound)
            for bound in waiting
            if not bound.later_job_id
        }
        for gap in load.gaps:
            if gap.after_job_id and not (gap.later_job_id or gap.unread_file):
                newest_now = pc.max(self._jobs_read(gap.input)["record_date"]).as_py() or 0
                newest = max(gap.after_date or 0, self._newest_date_read(gap), newest_now)
                bounds[gap.input, gap.after_job_id] = LateBound(
                    input=gap.input, after_job_id=gap.after_job_id, newest_date=newest
                )
        return list(bounds.values())

    @cached_property
    def _schedds_read(self) -> set[str]:
        return {schedd for name in _LAST_JOB_IN for schedd in _schedds_in(self._jobs_read(name))}

    def _with_later_job(self, bound: LateBound) -> LateBound:
        jobs = self._jobs_read(bound.input).filter(pc.field("record_date") > bound.newest_date)
        later = _first_of(jobs)
        return bound.model_copy(update={"later_job_id": later and later.global_job_id})

    def _jobs_read(self, name: str) -> pa.Table:
        """The new jobs in the order that they were read, and then those that were known."""
        columns = {"kind": "string", "input": "string", "global_job_id": "string"}
        schema = pa.schema([*columns.items(), ("record_date", "int64")])
        pieces = [
            piece.filter(pc.field("input") == name).cast(schema)
            for kind in ("job", "sighting")
            for file in self._load.files
            if file.kind == kind
            for piece in read_records(self._warehouse, dict(file), schema.names)
        ]
        return pa.concat_tables([schema.empty_table(), *pieces])

    def _gap_after(self, position: _Position, name: str, first: Job | None) -> Gap:
        load_id = position.load.load_id
        gap = gap_between(name, position.job, first, _READ_ELSEWHERE.format(load_id=load_id))
        if position.load.stream != self._load.stream:
            gap.follows_load_id = load_id
        return gap

    def _bound(self, gap: Gap, jobs: pa.Table, *, is_newness_known: bool) -> None:
        """A history that was restored starts with old jobs, so its first job may bound nothing."""
        newest_date = max(gap.after_date or 0, self._newest_date_read(gap))
        is_new = pc.field("kind") == "job"
        is_later = pc.field("record_date") > newest_date
        if is_newness_known:
            is_recent = pc.field("record_date") >= newest_date - _DATE_TOLERANCE_SECONDS
            is_later |= is_new & (is_recent | self._came_through_folder())
        is_first = pc.field("global_job_id") == (gap.before_job_id or "")

        def first_that(condition: pc.Expression) -> Job | None:
            found = jobs.filter(condition)
            return _first_of(found.filter(is_first)) or _first_of(found)

        gap.before_job_id, gap.before_date = first_that(is_new | is_later) or (None, None)
        gap.later_job_id, _ = first_that(is_later) or (None, None)

    def _came_through_folder(self) -> pc.Expression:
        """An unbroken per-job folder shows that a job was written since the last read, even if it
        ended long before.
        """
        if self._load.folder_read_since in (None, self._load.load_id):
            return pc.scalar(False)
        brought = self._jobs_read("per_job_dir")["global_job_id"].combine_chunks()
        return pc.field("global_job_id").isin(brought)

    def _newest_date_read(self, gap: Gap) -> int:
        """The latest end of a job that earlier runs read. No job ends after it was read."""
        stream = (gap.follows_load_id or self._load.load_id).rpartition(":")[0]
        index = self._whole_index if gap.follows_load_id else self._index
        runs = index.loads.filter((pc.field("stream") == stream) & (pc.field("command") == "run"))
        files = index.live_files().filter(pc.field("kind").isin(["job", "sighting"]))
        read = files.select(["load_id", "last_record_date"]).join(
            runs.select(["load_id", "finished_date"]), "load_id", join_type="inner"
        )
        dates = pc.min_element_wise(read["last_record_date"], read["finished_date"])
        return int(pc.max(dates).as_py() or 0)


def _still_ahead(ahead: list[str], gap: Gap, jobs: pa.Table, last_read: Job | None) -> list[str]:
    """Finding the place again will prove nothing, unless the jobs read past it are there too."""
    missing = _missing_from(jobs, ahead)
    if (
        (gap.later_job_id or missing != ahead)
        and last_read
        and _holds(jobs, last_read.global_job_id)
        and (gap.after_job_id or "").startswith(f"{_schedd_of(last_read)}#")
    ):
        return [*missing, last_read.global_job_id]
    return ahead


def _of_same_history(
    positions: list[_Position], jobs: pa.Table, source_input: Input
) -> list[_Position]:
    """Known by the schedd in the jobs' ids, or by its place if it holds no job."""
    if len(jobs):
        schedds = _schedds_in(jobs)
        return [each for each in positions if _schedd_of(each.job) in schedds]
    return [
        each
        for each in positions
        if each.input == source_input.name != "per_job_dir"
        and source_input.description in each.load.inputs
    ]

"""What every kind of input is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.errors import SourceError
from condor_ledger.ledger.loads import Cursor, Gap, Load
from condor_ledger.ledger.writer import Job, LoadWriter
from condor_ledger.storage.budget import ResourceBudget


@dataclass(frozen=True)
class ReadContext:
    """What one input needs to be read into a load."""

    name: str
    writer: LoadWriter
    budget: ResourceBudget
    # What the input returned last time. Empty at first.
    cursor: Cursor
    # For notes that may be lost at the cost of reading again.
    cache_folder: Path
    # Announces bytes to come, for the progress bar.
    expect: Callable[[int], None]
    # The load that is being filled, and a way to look up any other by its id.
    load: Load
    find_load: Callable[[str], Load | None]
    # The keys of files that an earlier load could not read to their end.
    awaited_files: frozenset[str]


@dataclass
class ReadResult:
    cursor: Cursor = field(default_factory=dict)
    # Set if the cursor's place was not found. `Continuity` has the last word on it.
    lost_place: Gap | None = None
    # Other breaks, whose bounds the reader knows.
    gaps: list[Gap] = field(default_factory=list)
    whole_files: list[str] = field(default_factory=list)
    # Whether it went on from another source's cursor.
    is_continued: bool = False
    has_rotated: bool = False
    # Failures that cost part of the input, and do not hold its cursor back.
    errors: list[str] = field(default_factory=list)
    # Whether it failed as a whole, and so says nothing of its place.
    has_failed: bool = False
    # Whether something else deleted files since the last read. The input then cannot prove
    # that a gap in the history lost nothing.
    was_thinned: bool = False
    history_held_seconds: float | None = None
    after_commit: Callable[[], None] | None = None


@dataclass(frozen=True)
class Input:
    name: str
    location: str
    read: Callable[[ReadContext], ReadResult]

    @property
    def description(self) -> str:
        return f"{self.name}: {self.location}"


def gap_between(input_name: str, after: Job | None, before: Job | None, cause: str) -> Gap:
    return Gap(
        input=input_name,
        cause=cause,
        after_job_id=after.global_job_id if after else None,
        after_date=after.date if after else None,
        before_job_id=before.global_job_id if before else None,
        before_date=before.date if before else None,
        later_job_id=before.global_job_id if before else None,
    )


def unreadable(path: Path, error: OSError, setting: str) -> SourceError:
    return SourceError(
        f"{path}: {error.strerror}. Check the path and its permissions; "
        f"HTCondor's own is shown by: condor_config_val {setting}"
    )

"""What every kind of input is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.errors import SourceError
from condor_ledger.warehouse.allowance import Allowance
from condor_ledger.warehouse.loads import Cursor, Gap
from condor_ledger.warehouse.writer import Job, LoadWriter


@dataclass(frozen=True)
class Turn:
    """One input's turn in a load."""

    name: str
    writer: LoadWriter
    allowance: Allowance
    # What the input returned last time. Empty at first.
    cursor: Cursor
    # For notes that may be lost at the cost of reading again.
    cache_folder: Path
    # Announces bytes to come, for the progress bar.
    expect: Callable[[int], None]


@dataclass
class Reading:
    cursor: Cursor = field(default_factory=dict)
    gap: Gap | None = None
    # Failures that cost part of the input, and do not hold its cursor back.
    errors: list[str] = field(default_factory=list)
    # Whether something else deleted files since the last turn, so that the input covers no gap.
    was_thinned: bool = False
    history_held_seconds: float | None = None
    after_commit: Callable[[], None] | None = None


@dataclass(frozen=True)
class Input:
    name: str
    location: str
    read: Callable[[Turn], Reading]


def gap_between(input_name: str, after: Job | None, before: Job | None, cause: str) -> Gap:
    return Gap(
        input=input_name,
        cause=cause,
        after_job_id=after.global_job_id if after else None,
        after_date=after.date if after else None,
        before_job_id=before.global_job_id if before else None,
        before_date=before.date if before else None,
    )


def unreadable(path: Path, error: OSError, setting: str) -> SourceError:
    return SourceError(
        f"{path}: {error.strerror}. Check the path and its permissions; "
        f"HTCondor's own is shown by: condor_config_val {setting}"
    )

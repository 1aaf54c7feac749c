"""Settings of a surveyed site that would lose data or let owners falsify it, and their remedies."""

from collections.abc import Iterator
from typing import NamedTuple

from condor_ledger.commands.init.protection import protecting_lines, repairing_lines
from condor_ledger.commands.init.survey import Schedd, Survey
from condor_ledger.transform.rules import known_score_attributes

_BYTES_PER_JOB = 5000
# Since version 24, each run also has records of its start and of its transfers.
_BYTES_PER_RUN = 10_000
_ENOUGH_HISTORY_BYTES = 10**9
_ENOUGH_SCANNED_JOBS = 10**6


class Risk(NamedTuple):
    text: str
    lines: list[str]


def _number(schedd: Schedd, name: str, default: int) -> int:
    return int(text) if (text := schedd.setting(name)).isdecimal() else default


def risks_of(schedd: Schedd, survey: Survey) -> Iterator[Risk]:
    if not schedd.setting("DAEMON_LIST"):
        yield Risk(
            "It does not show its settings. Run `condor-ledger init` there to check them.", []
        )
        return
    rotations = _number(schedd, "MAX_HISTORY_ROTATIONS", 2)
    kept_bytes = _number(schedd, "MAX_HISTORY_LOG", 20 * 2**20) * rotations
    if 0 < kept_bytes < _ENOUGH_HISTORY_BYTES:
        yield Risk(
            f"Its history may hold as few as {kept_bytes // _BYTES_PER_JOB:,} jobs. "
            "If more finish between two runs, the rest are lost.",
            ["MAX_HISTORY_LOG = 200000000", "MAX_HISTORY_ROTATIONS = 20"],
        )
    scanned = _number(schedd, "HISTORY_HELPER_MAX_HISTORY", 10_000)
    if scanned < _ENOUGH_SCANNED_JOBS and not schedd.files:
        yield Risk(
            f"A remote query sees only its newest {scanned:,} jobs.",
            ["HISTORY_HELPER_MAX_HISTORY = 2000000000"],
        )
    if schedd.is_ce:
        return
    copied = schedd.setting("SYSTEM_JOB_MACHINE_ATTRS").replace(",", " ").lower().split()
    if missing := [name for name in sorted(survey.known_attributes) if name.lower() not in copied]:
        yield Risk(
            "Its jobs do not record their machine's score, so a machine that comes and goes "
            "between two runs leaves them unscaled.",
            [f"SYSTEM_JOB_MACHINE_ATTRS = $(SYSTEM_JOB_MACHINE_ATTRS) {' '.join(missing)}"],
        )
    yield from _epoch_risks(schedd)
    if lines := repairing_lines(schedd):
        yield Risk(
            "Its settings cost grid-universe jobs their wall time, or cut short "
            "condor_history -completedsince. Put these lines after them.",
            lines,
        )


def defences_of(schedd: Schedd) -> list[str]:
    """The lines that keep a job's owner from changing its wall time, dates, score and host."""
    daemons = schedd.setting("DAEMON_LIST")
    # A JobRouter sets some of the protected attributes in its own schedd.
    is_fit = daemons and "JOB_ROUTER" not in daemons
    return protecting_lines(schedd, known_score_attributes()) if is_fit else []


def _epoch_risks(schedd: Schedd) -> Iterator[Risk]:
    room = ["MAX_EPOCH_HISTORY_LOG = 200000000", "MAX_EPOCH_HISTORY_ROTATIONS = 20"]
    rotations = _number(schedd, "MAX_EPOCH_HISTORY_ROTATIONS", 2)
    kept_bytes = _number(schedd, "MAX_EPOCH_HISTORY_LOG", 20 * 2**20) * rotations
    if not schedd.setting("JOB_EPOCH_HISTORY"):
        yield Risk(
            "It keeps no epochs, so all runs of a restarted job are booked on its last machine.",
            ["JOB_EPOCH_HISTORY = $(SPOOL)/epoch_history", *room],
        )
    elif 0 < kept_bytes < _ENOUGH_HISTORY_BYTES:
        yield Risk(
            f"Its epoch history may hold as few as {kept_bytes // _BYTES_PER_RUN:,} runs. "
            "Jobs whose epochs are lost are booked on their last machine.",
            room,
        )

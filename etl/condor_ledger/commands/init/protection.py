"""Schedd settings that keep a job's owner from changing what the job is billed."""

from collections.abc import Iterable

from condor_ledger.commands.init.survey import Schedd

_SECURE = ["StarterExitStatus", "EpochWriteDate", "RoutedToJobId"]
# The gridmanager writes these as the job's owner, and a schedd cannot protect them for some jobs
# alone. The epochs, which `init` advises too, prove a job's times whatever its owner edits.
_WRITTEN_BY_GRIDMANAGER = [
    *("ShadowBday", "JobStartDate", "JobCurrentStartDate"),
    *("RemoteWallClockTime", "LastRemoteWallClockTime"),
]
# Never add what the shadow writes, such as CpusProvisioned or CommittedTime: no job could end.
_PROTECTED = [
    *("GlobalJobId", "QDate", "CumulativeSlotTime"),
    *("MachineAttrCpus0", "MachineAttrSlotWeight0"),
    *("RemoteHost", "LastRemoteHost", "RemotePool", "LastRemotePool", "AllRemoteHosts"),
    *("RoutedFromJobId", "RoutedBy", "RouteName"),
]
_RESETS = [
    *("SET RemoteWallClockTime 0.0", "SET CumulativeSlotTime 0", "SET CommittedTime 0"),
    *("SET NumJobStarts 0", "SET RemoteUserCpu 0.0", "SET RemoteSysCpu 0.0"),
    *("SET CumulativeRemoteUserCpu 0.0", "SET CumulativeRemoteSysCpu 0.0"),
    "EVALSET QDate time()",
    # condor_history -completedsince stops at the first job whose CompletionDate is 0.
    "DELETE CompletionDate",
    *(f"DELETE {name}" for name in _WRITTEN_BY_GRIDMANAGER if name != "RemoteWallClockTime"),
]
_PLACES = [
    *(
        "RemotePool",
        "LastRemotePool",
        "MachineAttrGLIDEIN_Site0",
        "MachineAttrGLIDEIN_ResourceName0",
    ),
    *("MATCH_EXP_JOB_GLIDEIN_Site", "MATCH_EXP_JOBGLIDEIN_ResourceName", "MATCH_GLIDEIN_Site"),
]
_NAME = "Ledger"


def _missing(schedd: Schedd, setting: str, names: Iterable[str]) -> list[str]:
    present = schedd.setting(setting).replace(",", " ").lower().split()
    return [name for name in names if name.lower() not in present]


def _continued(start: str, items: list[str], separator: str, per_line: int) -> list[str]:
    rows = [separator.join(items[n : n + per_line]) for n in range(0, len(items), per_line)]
    return [f"{start} \\", *(f"  {row}{separator}\\" for row in rows[:-1]), f"  {rows[-1]}"]


def _transform_lines() -> list[str]:
    return [f"JOB_TRANSFORM_{_NAME} @=end", *(f"  {reset}" for reset in _RESETS), "@end"]


def repairing_lines(schedd: Schedd) -> list[str]:
    """What replaces the harmful settings that earlier releases advised."""
    lines = []
    protected = schedd.setting("PROTECTED_JOB_ATTRS").replace(",", " ").split()
    harmful = {name.lower() for name in _WRITTEN_BY_GRIDMANAGER}
    if (kept := [name for name in protected if name.lower() not in harmful]) != protected:
        lines += _continued("PROTECTED_JOB_ATTRS =", kept or [""], " ", 4)
    if "SET CompletionDate 0" in schedd.setting(f"JOB_TRANSFORM_{_NAME}"):
        lines += _transform_lines()
    return lines


def protecting_lines(schedd: Schedd, score_attributes: Iterable[str]) -> list[str]:
    """The lines that this schedd still lacks. Each adds to the site's own list."""
    scores = sorted(set(score_attributes))
    copies = [f"MachineAttr{name}0" for name in scores]
    lines = []
    for setting, names in (
        ("SECURE_JOB_ATTRS", _SECURE),
        ("PROTECTED_JOB_ATTRS", _PROTECTED + copies),
    ):
        if missing := _missing(schedd, setting, names):
            lines += _continued(f"{setting} = $({setting})", missing, " ", 4)
    if _missing(schedd, "JOB_TRANSFORM_NAMES", [_NAME]):
        lines += [f"JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) {_NAME}"]
        lines += _transform_lines()
    if _missing(schedd, "SUBMIT_REQUIREMENT_NAMES", [_NAME]):
        names = [*_PLACES, *copies, *(f"MATCH_EXP_{name}" for name in scores)]
        tests = [f"isUndefined({name})" for name in names]
        lines += [f"SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) {_NAME}"]
        lines += _continued(f"SUBMIT_REQUIREMENT_{_NAME} =", tests, " && ", 2)
        lines += [f'SUBMIT_REQUIREMENT_{_NAME}_REASON = "accounting attributes may not be set"']
    return lines

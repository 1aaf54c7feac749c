"""The map by which a schedd refuses the new jobs of projects that have nothing left.

Its key is PROJECT|OWNER|GROUP|KIND, where KIND is gpu for a job that asks for one. The first line
that matches gives the reason, or the word `open`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

Row = Mapping[str, Any]
USUAL_PATH = "/etc/condor/ledger/exhausted.map"
_ANY = r"[^|]*"
_KEY = (
    'strcat(ProjectName ?: "", "|", Owner, "|", AcctGroup ?: "", "|", '
    'ifThenElse((RequestGPUs > 0) is true, "gpu", "cpu"))'
)
HEADER = "# Written by condor-ledger: the projects that have nothing left, with the reason.\n"


def schedd_lines(path: Path | str) -> list[str]:
    """A schedd reads a map only when it is reconfigured, which the last four lines do after a change."""
    seen = "$(SPOOL)/ledger-limits"
    script = (
        f"cksum {path} 2>&1 | cmp -s - {seen} && exit; cksum {path} >{seen} 2>&1; "
        f"$(SBIN)/condor_reconfig -schedd >/dev/null || rm {seen}"
    )
    return [
        "SCHEDD_CLASSAD_USER_MAP_NAMES = $(SCHEDD_CLASSAD_USER_MAP_NAMES) LedgerLimits",
        f"CLASSAD_USER_MAPFILE_LedgerLimits = {path}",
        f'LEDGER_REASON = (userMap("LedgerLimits", {_KEY}) ?: "open")',
        "SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) Allocation",
        'SUBMIT_REQUIREMENT_Allocation = ($(LEDGER_REASON) != "open") isnt true',
        "SUBMIT_REQUIREMENT_Allocation_REASON = $(LEDGER_REASON)",
        "SCHEDD_CRON_JOBLIST = $(SCHEDD_CRON_JOBLIST) LedgerLimits",
        "SCHEDD_CRON_LedgerLimits_PERIOD = 1m",
        "SCHEDD_CRON_LedgerLimits_EXECUTABLE = /bin/sh",
        f"SCHEDD_CRON_LedgerLimits_ARGS = \"-c '{script}'\"",
    ]


def _literal(text: str) -> str:
    """Byte by byte, so that no name can end the pattern or the line."""
    return "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\x{b:02x}" for b in text.encode())


def _pattern(glob: str) -> str:
    signs = {"*": _ANY, "?": "[^|]"}
    parts = re.findall(r"(?s)\[!?[\w-]+\]|.", glob)
    return "".join(
        part.replace("[!", "[^") if len(part) > 1 else signs.get(part) or _literal(part)
        for part in parts
    )


def _member_key(member: Row) -> str:
    user = _pattern(member["user_pattern"].partition("@")[0])
    return rf"{user}\|{_pattern(member['group_pattern'])}"


def _line(key: str, is_for_gpus: bool, reason: str) -> str:
    words = " ".join(re.sub(r'["\\]', "'", "".join(filter(str.isprintable, reason))).split())
    return f'* /^{key}\\|{"gpu" if is_for_gpus else _ANY}$/i "{words}"\n'


def _reasons(allocations: Sequence[Row], contact: str | None) -> Iterator[tuple[str, bool, str]]:
    """Each project with nothing left, whether only its GPUs were granted, and why."""
    by_project = defaultdict(list)
    for row in allocations:
        by_project[row["project"].lower()].append(row)
    for rows in by_project.values():
        valid, name = [row for row in rows if not row["has_ended"]], rows[0]["project"]
        if any(row["remaining"] > row["running"] for row in valid):
            continue
        cause = "is used up" if valid else f"ended on {max(row['valid_to'] for row in rows)}"
        advice = f"Ask {contact or 'the admins of this cluster'} for more."
        is_for_gpus = all(row["unit"] == "gpu_hours" for row in rows)
        yield name, is_for_gpus, f"The allocation of the project {name} {cause}. {advice}"


def map_text(
    allocations: Sequence[Row], rules: Mapping[str, Sequence[Row]], contact: str | None, today: date
) -> str:
    """`allocations` are those that have begun. It follows the steps that give a job its project."""
    verdicts = {name.lower(): (gpus, why) for name, gpus, why in _reasons(allocations, contact)}
    if not verdicts:
        return HEADER
    spellings = defaultdict(set, {name: {name} for name in verdicts})
    members: dict[str, list[str]] = defaultdict(list)
    for row in rules["project_names"]:
        spellings[(row["project"] or row["spelling"]).lower()].add(row["spelling"])
    for row in rules["members"]:
        is_valid = row["valid_from"] <= today <= row["valid_to"]
        members[row["project"].lower()] += [_member_key(row)] * is_valid
    lines = [HEADER]
    # A claim counts if the project has no members, or if this is one.
    for name, names in sorted(spellings.items()):
        claim = f"(?:{'|'.join(map(_literal, sorted(names)))})"
        for key in members.get(name, [rf"{_ANY}\|{_ANY}"]):
            lines += [_line(rf"{claim}\|{key}", *verdicts[name])] if name in verdicts else []
            lines.append(_line(rf"{claim}\|{key}", False, "open"))
    if not rules["settings"][0]["has_project_table"]:
        known = "|".join(_literal(each) for names in spellings.values() for each in sorted(names))
        lines.append(_line(rf"(?!(?:{known})\|)[^|]+\|{_ANY}\|{_ANY}", False, "open"))
    # Any other job goes to its user's own project. Who also has one that is not spent is let in.
    for name, keys in sorted(members.items(), key=lambda item: (item[0] in verdicts, item[0])):
        lines += [_line(rf"{_ANY}\|{key}", *verdicts.get(name, (False, "open"))) for key in keys]
    return "".join(lines)

"""Separates the fragment that a torn write left from the whole record appended after it."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import pyarrow.compute as pc

from condor_ledger.classads import limits
from condor_ledger.classads.syntax import WELL_FORMED_VALUE, Role, role_of

IDENTITY = ("clusterid", "globaljobid", "procid")
TORN = "a torn write left only the start of this record; restore the job from another input"
MERGED = "several records run together, from a torn write or from joining per-job files"
_ASSIGNMENT = re.compile(r"(?<!\w)(\w+) = ")
_LONGEST_FRAGMENT_LINES = 2000
_SHORTEST_REAL_AD_LINES = 30


class Piece(NamedTuple):
    text: str
    problem: str | None = None


class _Line(NamedTuple):
    text: str
    name: str
    value: str
    is_malformed: bool


def _is_well_formed(value: str) -> bool:
    # RE2 takes linear time, whatever a job's owner wrote.
    return bool(pc.match_substring_regex(value, WELL_FORMED_VALUE).as_py())


def glued_names(spellings: Collection[str], first_names: Collection[str]) -> list[str]:
    """Names made of a known one, cut in mid-word, and a record's first: BlockReArgs, not BatchArgs."""
    early = [name for name in spellings if "" < name.lower() <= IDENTITY[0]]
    starts = [
        (name.lower(), name[: -len(first)])
        for name in early
        for first in first_names
        if name.lower() != first and name.lower().endswith(first)
    ]
    return [
        name
        for name, start in starts
        if any(
            other.startswith(start)
            and other.lower() != name
            and not other[len(start) :][:1].isupper()
            for other in early
        )
    ]


def _read(text: str) -> _Line | None:
    name, _, value = (part.strip() for part in text.lstrip("\ufeff").partition("="))
    role = role_of(name)
    if not text.strip() or role in (Role.IGNORED, Role.BANNER):
        return None
    is_doubtful = " = " in value or (value.startswith('"') and not value.endswith('"'))
    is_cut = not value or (is_doubtful and not _is_well_formed(value))
    return _Line(text, name.lower(), value, role == Role.MALFORMED or is_cut)


def _unglue(line: _Line, first_names: Collection[str]) -> tuple[_Line, _Line] | None:
    """Split `Cmd = "/bin/Args = "x"` where the next record's first attribute begins."""
    if line.text.startswith("\0") and (whole := _read(line.text.lstrip("\0"))):
        # A power cut leaves zeros where the last writes should be.
        return _Line("\0", "", "", True), whole
    assignments = list(_ASSIGNMENT.finditer(line.text))
    for match in reversed(assignments if line.is_malformed else assignments[:1]):
        for start in range(max(match.start(1), match.end(1) - 64, 1), match.end(1)):
            if line.text[start : match.end(1)].lower() in first_names:
                whole = _read(line.text[start:])
                if whole and not whole.is_malformed:
                    return _Line(line.text[:start], line.name, "", True), whole
    return None


def _has_two_identities(lines: list[_Line]) -> bool:
    # Old versions write the cluster ad, whose ProcId is -1, before the job's own attributes.
    return any(
        len({line.value for line in lines if line.name == name} - {"-1"}) > 1 for name in IDENTITY
    )


def _is_whole(lines: list[_Line]) -> bool:
    names = [line.name for line in lines]
    is_clean = not any(line.is_malformed for line in lines)
    return is_clean and "globaljobid" in names and len(set(names)) == len(names)


def _overlap(head: list[_Line], tail: list[_Line]) -> bool:
    return not {line.name for line in head}.isdisjoint(line.name for line in tail)


def _falls(lines: list[_Line]) -> list[int]:
    """Where the names break their order, whether or not the writer sorts by case."""
    pairs = enumerate(pairwise(lines), start=1)
    return [n for n, (a, b) in pairs if b.name < a.name and b.text < a.text]


def _sorting_restarts(head: list[_Line], tail: list[_Line]) -> bool:
    if len(head) < 2 or len(tail) < _SHORTEST_REAL_AD_LINES or head[0].name > "b":
        return False
    return _falls([*head, *tail]) == [len(head)]


def _restart(lines: list[_Line]) -> int | None:
    """Where the whole record begins, if the lines leave no doubt."""
    falls = _falls(lines)
    repeats = [n for n, line in enumerate(lines) if n and line.name == lines[0].name]
    junk = next((n for n, line in enumerate(lines) if not line.is_malformed), 0)
    candidates = [*(falls[-1:] if len(falls) <= 3 else []), *repeats[-1:], junk]
    for start in candidates:
        head, tail = lines[:start], lines[start:]
        is_evident = start == junk or _overlap(head, tail) or _sorting_restarts(head, tail)
        is_one_fragment = start == junk or len({line.name for line in head}) == len(head)
        if start and is_evident and is_one_fragment and _is_whole(tail):
            return start
    return None


def _starts_like_an_ad(head: list[_Line], tail: list[_Line]) -> bool:
    """Whether lines with no id of their own are the first lines of another job's sorted ad."""
    names = [line.name for line in head]
    lends = not set(names) <= {line.name for line in tail}
    restarts = len(names) > 2 and names[:3] == [line.name for line in tail[:3]]
    is_evident = lends or restarts or _sorting_restarts(head, tail)
    return is_evident and not _falls(head) and "globaljobid" not in names


def separate(text: str, spellings: Collection[str]) -> list[Piece]:
    """The readable and the unreadable parts of a record that looks suspect."""
    lines = [line for part in text.split("\n") if (line := _read(part))]
    if not lines:
        return [Piece(text)]
    early_names = [name for name in map(str.lower, spellings) if "a" < name < "c"]
    for number, (line, following) in enumerate(pairwise(lines[:_LONGEST_FRAGMENT_LINES])):
        # A record starts like the fragment did or, if sorted, with a name before its second.
        first_names = {lines[0].name}
        if following.name < "d":
            first_names |= {name for name in early_names if name < following.name}
        halves = _unglue(line, first_names)
        if halves and _is_whole(tail := [halves[1], *lines[number + 1 :]]):
            head = [*lines[:number], halves[0]]
            is_glued = line.is_malformed or line.name in glued_names(spellings, [tail[0].name])
            if (
                is_glued
                or _overlap(head, tail[1:])
                or _sorting_restarts(lines[: number + 1], tail[1:])
            ):
                return _split(head, tail)

    malformed = [line for line in lines if line.is_malformed]
    is_torn = bool(malformed) or _has_two_identities(lines)
    start = _restart(lines)
    if start and (is_torn or _starts_like_an_ad(lines[:start], lines[start:])):
        return _split(lines[:start], lines[start:])
    if malformed:
        number = lines.index(malformed[0]) + 1
        return [
            Piece(text, _reason(malformed, f"its line {number} is not of the form Name = value"))
        ]
    return [Piece(text, MERGED if is_torn else None)]


def _reason(lines: list[_Line], otherwise: str) -> str:
    is_warning = any(line.name.startswith("*** warning") for line in lines)
    return limits.LOST_BY_CONDOR if is_warning else otherwise


def _split(head: list[_Line], tail: list[_Line]) -> list[Piece]:
    return [
        Piece("\n".join(line.text for line in head), _reason(head, TORN)),
        Piece("\n".join(line.text for line in tail)),
    ]


def only_job_id(text: str) -> str | None:
    """The GlobalJobId of an unreadable record, so that a whole copy can settle it."""
    found = set(re.findall(r'(?im)^\s*"?GlobalJobId"?\s*[=:]\s*"([^"\n]{1,500})",?\s*$', text))
    return found.pop() if len(found) == 1 else None

"""Separates the fragment that a torn write left from the whole record appended after it."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

import pyarrow.compute as pc

from condor_ledger.classads import limits
from condor_ledger.classads.name_order import KnownNames, Order
from condor_ledger.classads.syntax import WELL_FORMED_VALUE, Role, role_of

IDENTITY = ("clusterid", "globaljobid", "procid")
TORN = "a torn write left only the start of this record; restore the job from another input"
MERGED = "several records run together, from a torn write or from joining per-job files"
_CUT_BANNER = "a torn write took the first line of this record; restore the job from another input"
_ASSIGNMENT = re.compile(r"(?<!\w)(\w+) = ")
_WHOLE_BANNER = re.compile(r"(?m)^\*\*\* .* CompletionDate = -?\d+(\s|$)")
_LONGEST_FRAGMENT_LINES = 2000
_MOST_SPLITS = 10
_SHORTEST_REAL_AD_LINES = 30


class Piece(NamedTuple):
    text: str
    problem: str | None = None


class _Line(NamedTuple):
    text: str
    spelling: str
    value: str
    is_malformed: bool

    @property
    def name(self) -> str:
        return self.spelling.lower()


# The fragment, and the whole record.
_Split = tuple[list[_Line], list[_Line]]


def _is_well_formed(value: str) -> bool:
    # RE2 takes linear time, whatever a job's owner wrote.
    return bool(pc.match_substring_regex(value, WELL_FORMED_VALUE).as_py())


def _read(text: str) -> _Line | None:
    name, _, value = (part.strip() for part in text.lstrip("\ufeff").partition("="))
    role = role_of(name)
    if not text.strip() or role in (Role.IGNORED, Role.BANNER):
        return None
    is_doubtful = " = " in value or (value.startswith('"') and not value[1:].endswith('"'))
    is_cut = not value or (is_doubtful and not _is_well_formed(value))
    return _Line(text, name, value, role == Role.MALFORMED or is_cut)


def _unglue(line: _Line, first_names: Collection[str]) -> tuple[_Line, _Line] | None:
    """Split `Cmd = "/bin/Args = "x"` where the next record's first attribute begins."""
    if line.text.startswith("\0") and (whole := _read(line.text.lstrip("\0"))):
        # A power cut leaves zeros where the last writes should be.
        return _Line("\0", "", "", True), whole
    if not (line.is_malformed or line.spelling.endswith(tuple(first_names))):
        return None
    assignments = list(_ASSIGNMENT.finditer(line.text))
    for match in reversed(assignments if line.is_malformed else assignments[:1]):
        for start in range(max(match.start(1), match.end(1) - 64, 1), match.end(1)):
            if line.text[start : match.end(1)] in first_names:
                whole = _read(line.text[start:])
                if whole and not whole.is_malformed:
                    return _Line(line.text[:start], line.spelling, "", True), whole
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


def _spellings(lines: list[_Line]) -> list[str]:
    return [line.spelling for line in lines]


class _Suspect:
    """The lines of a record that may be a fragment and a whole record."""

    def __init__(self, lines: list[_Line], known: KnownNames) -> None:
        self._lines = lines
        self._known = known
        self._order = Order.of(_spellings(lines))
        self.malformed = [line for line in lines if line.is_malformed]
        self.is_torn = bool(self.malformed) or _has_two_identities(lines)

    def _falls(self, lines: list[_Line]) -> list[int]:
        return self._order.falls(_spellings(lines))

    def best_split(self) -> _Split | None:
        """A name such as TransferIn can look glued, but leaves a shorter or less orderly record."""
        splits = [*islice(self._splits_in_a_line(), _MOST_SPLITS), *self._split_at_a_line_end()]
        return min(splits, key=lambda split: self._blemishes(split[1]), default=None)

    def _blemishes(self, record: list[_Line]) -> tuple[int, int, int]:
        glued = sum(self._known.looks_glued(line.spelling) for line in record[:2])
        return len(self._falls(record)), glued, -len(record)

    def _sorting_restarts(self, head: list[_Line], tail: list[_Line]) -> bool:
        is_long_enough = len(tail) >= _SHORTEST_REAL_AD_LINES
        starts_early = all(self._order.is_early(part[0].spelling) for part in (head, tail))
        return is_long_enough and starts_early and self._falls([*head, *tail]) == [len(head)]

    def _splits_in_a_line(self) -> Iterator[_Split]:
        lines, known, order = self._lines, self._known, self._order
        for number, (line, following) in enumerate(pairwise(lines[:_LONGEST_FRAGMENT_LINES])):
            # A record starts like the fragment did or, if sorted, with a name before its second.
            first_names = {lines[0].spelling}
            may_be_second = order.is_early(following.spelling) or self._starts_sorted(number + 1)
            if may_be_second or line.is_malformed or line.spelling in known.glued:
                endings = known.unglued_among(_endings(line))
                first_names |= {n for n in endings if order.is_before(n, following.spelling)}
            halves = _unglue(line, first_names)
            if halves and _is_whole(tail := [halves[1], *lines[number + 1 :]]):
                head = [*lines[:number], halves[0]]
                # Two lines of one record that merely lost their line end are no start of another.
                first = tail[0].spelling
                is_first = first == lines[0].spelling or (
                    first in known.first_names and order.is_early(first)
                )
                if (
                    (line.is_malformed and (is_first or not number))
                    or line.spelling in known.glued
                    or _overlap(head, tail[1:])
                    or self._sorting_restarts(lines[: number + 1], tail[1:])
                    or (is_first and self._is_sorted_once_unglued(head, tail))
                ):
                    yield head, tail

    def _starts_sorted(self, start: int) -> bool:
        """Whether the order breaks just before this line, and nowhere after it."""
        return bool(self._all_falls) and start - 1 <= self._all_falls[-1] <= start

    @cached_property
    def _all_falls(self) -> list[int]:
        return self._falls(self._lines)

    def _is_sorted_once_unglued(self, head: list[_Line], tail: list[_Line]) -> bool:
        is_mended = bool(self._all_falls) and not (self._falls(head[:-1]) or self._falls(tail))
        return is_mended and self._known.is_start_of_another(head[-1].text, head[-1].spelling)

    def _split_at_a_line_end(self) -> Iterator[_Split]:
        """Where the whole record begins, if the lines leave no doubt."""
        lines, falls = self._lines, self._all_falls
        repeats = [n for n, line in enumerate(lines) if n and line.name == lines[0].name]
        junk = next((n for n, line in enumerate(lines) if not line.is_malformed), 0)
        for start in filter(None, [*(falls[-1:] if len(falls) <= 3 else []), *repeats[-1:], junk]):
            head, tail = lines[:start], lines[start:]
            is_evident = start == junk or _overlap(head, tail) or self._sorting_restarts(head, tail)
            is_one_fragment = start == junk or len({line.name for line in head}) == len(head)
            if is_evident and is_one_fragment and _is_whole(tail):
                if self.is_torn or self._starts_like_an_ad(head, tail):
                    yield head, tail
                return

    def _starts_like_an_ad(self, head: list[_Line], tail: list[_Line]) -> bool:
        """Whether lines with no id of their own are the first lines of another job's sorted ad."""
        names = [line.name for line in head]
        lends = not set(names) <= {line.name for line in tail}
        restarts = names[0] == tail[0].name and not self._falls(tail)
        restarts |= len(names) > 2 and names[:3] == [line.name for line in tail[:3]]
        is_evident = lends or restarts or self._sorting_restarts(head, tail)
        return is_evident and not self._falls(head) and "globaljobid" not in names


def _endings(line: _Line) -> Iterator[str]:
    """What the last letters before each equals sign of a line could spell."""
    for match in _ASSIGNMENT.finditer(line.text):
        yield from (match[1][-size:] for size in range(1, min(len(match[1]), 64) + 1))


def _lines_in(text: str) -> list[_Line]:
    return [line for part in text.split("\n") if (line := _read(part))]


def separate(text: str, known: KnownNames) -> list[Piece]:
    """The readable and the unreadable parts of a record that looks suspect."""
    if not (lines := _lines_in(text)):
        return [Piece(text)]
    suspect = _Suspect(lines, known)
    if split := suspect.best_split():
        return _split(*split)
    if malformed := suspect.malformed:
        reason = f"its line {lines.index(malformed[0]) + 1} is not of the form Name = value"
        return [Piece(text, _reason(malformed, reason))]
    return [Piece(text, MERGED if suspect.is_torn else None)]


def after_cut_banner(banner: str, text: str, known: KnownNames) -> list[Piece]:
    """A record whose first line went into the banner before it, with that line. Else nothing."""
    if not (lines := _lines_in(text)):
        return []
    glued, order = _Line(banner, "", "", True), Order.of(_spellings(lines))
    candidates = known.unglued_among(_endings(glued)) - set(_spellings(lines))
    first_names = {name for name in candidates if order.is_before(name, lines[0].spelling)}
    if halves := _unglue(glued, first_names | (candidates & known.first_names)):
        return separate(f"{halves[1].text}\n{text}", known)
    is_cut = _WHOLE_BANNER.search(text) and not _WHOLE_BANNER.search(banner)
    return [Piece(text, _CUT_BANNER)] if is_cut else []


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

"""Blocks: runs of whole records in HTCondor's `Name = value` syntax, cut from a stream."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple, Protocol

import pyarrow as pa

from condor_ledger.classads import limits
from condor_ledger.classads.library import Survey, survey

BLOCK_BYTES = 16 * 2**20
# How much of an oversized record is kept to show what it was.
EXCERPT_BYTES = 4096
_BANNER_LINE = re.compile(rb"^\*\*\*.*\n", re.MULTILINE)


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Record(NamedTuple):
    text: bytes
    place: str
    problem: str | None = None


@dataclass(frozen=True)
class Block:
    """Records that each end at a banner or, where `ends` is given, at those byte offsets."""

    data: bytes | memoryview
    origin: str
    first_line: int = 1
    ends: list[int] | None = None
    places: list[str] | None = None
    problems: list[str | None] | None = None
    # A banner that was cut short swallows the first line of the next record.
    previous_banner: bytes = b""
    # Saves checking that it is UTF-8.
    is_known_as_ascii: bool = False

    @classmethod
    def of(cls, records: list[Record], origin: str) -> "Block":
        texts = [r.text if r.text.endswith(b"\n") else r.text + b"\n" for r in records]
        return cls(
            b"".join(texts),
            origin,
            ends=list(accumulate(map(len, texts))),
            places=[record.place for record in records],
            problems=[record.problem for record in records],
        )

    def part(self, first: int, last: int | None, start: int, end: int | None) -> "Block":
        """The records from `first` up to `last`, which lie between those byte offsets."""
        return replace(
            self,
            data=memoryview(self.data)[start:end],
            ends=self.ends and [offset - start for offset in self.ends[first:last]],
            places=self.places and self.places[first:last],
            problems=self.problems and self.problems[first:last],
        )


def oversized(head: bytes, place: str) -> Record:
    return Record(head[:EXCERPT_BYTES], place, limits.TOO_LONG)


def blocks_of(records: Iterable[Record], origin: str) -> Iterator[Block]:
    """Gather records that were split already."""
    waiting: list[Record] = []
    size = 0
    for record in records:
        is_too_long = len(record.text) > limits.RECORD_BYTES
        waiting.append(oversized(record.text, record.place) if is_too_long else record)
        size += len(record.text) + 256
        if size >= BLOCK_BYTES:
            yield Block.of(waiting, origin)
            waiting, size = [], 0
    if waiting:
        yield Block.of(waiting, origin)


def read_into(stream: Readable, room: memoryview) -> int:
    """Saves a copy where the stream can."""
    if fill := getattr(stream, "readinto", None):
        return int(fill(room))
    data = stream.read(len(room))
    room[: len(data)] = data
    return len(data)


def end_of_first_banner(data: bytes | memoryview) -> int:
    """The offset just past the first complete banner line, or 0."""
    found = _BANNER_LINE.search(data)
    return found.end() if found else 0


def _end_of_last_banner(data: memoryview) -> int:
    for start in (max(len(data) - 2**15, 0), 0):
        if ends := [found.end() for found in _BANNER_LINE.finditer(data, start)]:
            return ends[-1]
    return 0


class BannerSplitter:
    """Cuts a history stream at banners, and remembers how far whole records reached."""

    def __init__(self, stream: Readable, origin: str, offset: int = 0, lines: int = 0) -> None:
        self._stream = stream
        self._origin = origin
        self.offset = offset
        self.lines = lines
        self.unfinished = memoryview(b"")
        self._banner = b""

    @property
    def place(self) -> str:
        return f"{self._origin}, line {self.lines + 1}"

    def blocks(self, *, is_finished: bool) -> Iterator[Block]:
        """What follows the last banner is a reject if the file `is_finished`, and else waits."""
        while self._read_more():
            first_end = end_of_first_banner(self.unfinished) or len(self.unfinished)
            if first_end > limits.RECORD_BYTES:
                yield self._skip_oversized()
            if end := _end_of_last_banner(self.unfinished):
                data = self.unfinished[:end]
                block = Block(data, self._origin, self.lines + 1, previous_banner=self._banner)
                self._banner = bytes(data[-EXCERPT_BYTES:-1]).rpartition(b"\n")[2]
                yield replace(block, is_known_as_ascii=self._advance(end).is_ascii)
        if is_finished:
            yield from self._leftover()

    def _read_more(self) -> bool:
        kept = len(self.unfinished)
        # Arrow's pool hands out the same pages again. New ones cost the kernel more than the read.
        room = memoryview(pa.allocate_buffer(kept + BLOCK_BYTES)).cast("B")
        room[:kept] = self.unfinished
        size = read_into(self._stream, room[kept:])
        self.unfinished = room[: kept + size]
        return size > 0

    def _advance(self, size: int) -> Survey:
        passed = survey(self.unfinished[:size])
        self.offset += size
        self.lines += passed.lines
        self.unfinished = self.unfinished[size:]
        return passed

    def _skip_oversized(self) -> Block:
        block = Block.of(
            [oversized(bytes(self.unfinished[:EXCERPT_BYTES]), self.place)], self._origin
        )
        while not (end := end_of_first_banner(self.unfinished)):
            # The tail stays, since a banner may straddle two reads.
            self._advance(max(len(self.unfinished) - EXCERPT_BYTES, 0))
            if not self._read_more():
                end = len(self.unfinished)
                break
        self._advance(end)
        return block

    def _leftover(self) -> Iterator[Block]:
        if (rest := bytes(self.unfinished)).strip():
            problem = "the file ends before this record's *** banner; it was cut short"
            if rest.rsplit(b"\n", 1)[-1].startswith(b"***"):
                yield Block(rest + b"\n", self._origin, self.lines + 1)
            else:
                yield Block.of([Record(rest, self.place, problem)], self._origin)
        self._advance(len(self.unfinished))


def split_stream(stream: Readable, separator: re.Pattern[bytes], name: str) -> Iterator[Record]:
    """The byte ranges that each end with `separator`, then the rest. None outgrows the limit."""
    rest = b""
    line = 1
    is_skipping = False
    while chunk := stream.read(BLOCK_BYTES):
        rest += chunk
        start = 0
        for found in separator.finditer(rest):
            text = rest[start : found.end()]
            if not is_skipping:
                yield Record(text, f"{name}, line {line}")
            line += text.count(b"\n")
            start, is_skipping = found.end(), False
        rest = rest[start:]
        if len(rest) > limits.RECORD_BYTES:
            if not is_skipping:
                yield oversized(rest, f"{name}, line {line}")
            line += rest.count(b"\n", 0, -EXCERPT_BYTES)
            rest, is_skipping = rest[-EXCERPT_BYTES:], True
    if rest.strip() and not is_skipping:
        yield Record(rest, f"{name}, line {line}")

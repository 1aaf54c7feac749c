"""A history or epoch file with its rotations, read while the schedd appends and rotates.

A file is known by a hash of its first record, since its name changes. The cursor holds a mark
for each file, and the mark of the newest must be found again, or something went unread.
"""

import hashlib
import os
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel

from condor_ledger.classads.blocks import BannerSplitter, Readable, end_of_first_banner
from condor_ledger.classads.formats.recognition import Format, recognise
from condor_ledger.classads.formats.streams import as_utf8, is_packed
from condor_ledger.errors import SourceError, UsageError
from condor_ledger.ledger.loads import Cursor, Gap
from condor_ledger.ledger.writer import Job, Span
from condor_ledger.sources.base import ReadContext, ReadResult, gap_between, unreadable
from condor_ledger.sources.unread_files import (
    PACKED_SUFFIX,
    ROTATION_STAMP,
    FileIdentity,
    unpacked_name,
)
from condor_ledger.text import is_utf16

_HEAD_BYTES = 2**16
_TAIL_BYTES = 4096
_ROTATED_AWAY = (
    "the history was rotated away, truncated or replaced before it was read. Raise MAX_HISTORY_LOG or "
    "MAX_HISTORY_ROTATIONS, run more often, or add PER_JOB_HISTORY_DIR"
)


class Mark(BaseModel):
    head: str
    offset: int = 0
    lines: int = 0
    # A hash of the bytes before the offset, which shows a file that was rewritten.
    tail: str = ""
    # The size on disk of a compressed or re-encoded file, which is read whole or not at all.
    packed_bytes: int | None = None
    first: Job | None = None
    last: Job | None = None
    # The file's name, once it was rotated and read to its end.
    rotation: str | None = None


@dataclass
class _FileRead:
    identity: FileIdentity
    is_live: bool
    known: Mark | None = None
    # None if the file could not be read to its end, for which `error` gives the reason.
    mark: Mark | None = None
    span: Span = field(default_factory=Span)
    error: str = ""


def _marks_in(cursor: Cursor) -> list[Mark]:
    return [Mark.model_validate(mark) for mark in cursor.get("marks", [])]


def last_job_in(cursor: Cursor) -> Job | None:
    return next((mark.last for mark in reversed(_marks_in(cursor)) if mark.last), None)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _listing(path: Path) -> list[tuple[Path, int]]:
    """The rotations, oldest first, and then the live file, each with its inode."""
    rotation = re.compile(f"{re.escape(path.name)}{ROTATION_STAMP}({PACKED_SUFFIX})?")
    names = sorted(name for name in os.listdir(path.parent) if rotation.fullmatch(name))
    paths = [path.with_name(name) for name in names] + ([path] if path.exists() else [])
    return [(found, found.stat().st_ino) for found in paths]


def _open_all(path: Path, stack: ExitStack) -> list[tuple[Path, BinaryIO]]:
    """Open every file in one moment between rotations. An open file outlives its name."""
    for _ in range(50):
        try:
            listing = _listing(path)
            files = [(found, stack.enter_context(found.open("rb"))) for found, _ in listing]
            opened = [(found, os.fstat(file.fileno()).st_ino) for found, file in files]
            # The live file is absent for a moment in each rotation.
            if opened == listing == _listing(path):
                return list(files)
        except FileNotFoundError:
            if not path.parent.is_dir():
                raise
        stack.close()
        time.sleep(0.02)
    raise SourceError(f"{path} rotates faster than it can be opened. Raise MAX_HISTORY_LOG.")


class _File:
    def __init__(self, path: Path, file: BinaryIO, *, is_live: bool) -> None:
        self._path = path
        self._file = file
        self.is_live = is_live
        self.size = os.fstat(file.fileno()).st_size
        head = os.pread(file.fileno(), _HEAD_BYTES, 0)
        self._is_packed = is_packed(head) or is_utf16(head)
        if self._is_packed:
            head = as_utf8(file, str(path)).head[:_HEAD_BYTES]
        self.text_head = head
        first_end = end_of_first_banner(head)
        self._head = _digest(head[: first_end or None])
        if not first_end:
            self._require_history(head)

    def _require_history(self, head: bytes) -> None:
        """Without this, an export in the place of a history would wait for ever for a banner."""
        try:
            is_export = recognise(head, "") is not Format.LONG or b"\n\n" in head.strip()
        except UsageError:
            is_export = head.count(b"\n") > 1 and b" = " not in head
        if is_export:
            raise SourceError(
                f"{self._path} has no *** banners, so it is not a schedd's own file. "
                f"Load an export with: condor-ledger import {shlex.quote(str(self._path))}"
            )

    def _tail_before(self, offset: int) -> str:
        start = max(offset - _TAIL_BYTES, 0)
        return _digest(os.pread(self._file.fileno(), offset - start, start))

    def find_mark(self, marks: list[Mark]) -> Mark | None:
        """The mark that an earlier read left in this file."""
        for mark in reversed(marks):
            if mark.head == self._head and (
                mark.packed_bytes == self.size
                if self._is_packed
                else self._tail_before(mark.offset) == mark.tail
            ):
                return mark
        return None

    def read_from(
        self, known: Mark | None, context: ReadContext, last_stored_job: str | None
    ) -> tuple[Mark, Span]:
        if known and (self._is_packed or known.offset == self.size):
            return known, Span()
        mark = known or Mark(head=self._head)
        self._file.seek(mark.offset)
        stream: Readable = as_utf8(self._file, str(self._path)) if self._is_packed else self._file
        splitter = BannerSplitter(stream, str(self._path), mark.offset, mark.lines)
        # In the live file, text after the last banner is a record still being written.
        is_finished = self._is_packed or not self.is_live
        span = context.writer.add(
            context.name, splitter.blocks(is_finished=is_finished), last_stored_job
        )
        moved = Mark(
            head=self._head,
            offset=splitter.offset,
            lines=splitter.lines,
            tail="" if self._is_packed else self._tail_before(splitter.offset),
            packed_bytes=self.size if self._is_packed else None,
            first=mark.first or span.first,
            last=span.last or mark.last,
        )
        return moved, span


def _is_awaited(path: Path) -> bool:
    """A schedd makes its files only when the first job leaves. Another name may be a typo."""
    return path.name in ("history", "epoch_history") and os.path.exists(
        path.with_name("job_queue.log")
    )


def _read_files(path: Path, context: ReadContext, marks: list[Mark]) -> list[_FileRead]:
    """The files by the order of their names. A damaged one costs only itself."""
    setting = "JOB_EPOCH_HISTORY" if context.name == "epochs" else "HISTORY"
    last_job_id, _ = last_job_in(context.cursor) or (None, None)
    with ExitStack() as stack:
        try:
            opened = _open_all(path, stack)
        except OSError as error:
            raise unreadable(Path(error.filename or path), error, setting) from error
        if not opened and (marks or not _is_awaited(path)):
            raise unreadable(path, FileNotFoundError(2, "No such file"), setting)
        reads, files = [], []
        for name, file in opened:
            reads.append(read := _FileRead(FileIdentity(str(name)), is_live=name == path))
            with _noting_failure(read, marks):
                found = _File(name, file, is_live=read.is_live)
                read.identity.head, read.known = found.text_head, found.find_mark(marks)
                files.append((read, found))
        context.expect(sum(f.size - (read.known.offset if read.known else 0) for read, f in files))
        for read, found in sorted(files, key=lambda pair: _age(pair[0], marks)):
            with _noting_failure(read, marks):
                mark, read.span = found.read_from(read.known, context, last_job_id)
                rotation = None if read.is_live else _rotation_name(read)
                read.mark = mark.model_copy(update={"rotation": rotation})
        return reads


def _age(read: _FileRead, marks: list[Mark]) -> tuple[bool, int]:
    """Names are in local time and misorder at a clock change, so what was read before goes first."""
    return read.is_live, marks.index(read.known) if read.known else len(marks)


def _rotation_name(read: _FileRead) -> str:
    return Path(unpacked_name(read.identity.name)).name


@contextmanager
def _noting_failure(read: _FileRead, marks: list[Mark]) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        # Damage to a rotation that was read to its end before loses nothing.
        finished = (mark for mark in marks if mark.rotation == _rotation_name(read))
        read.known = read.mark = next(finished, None)
        read.error = "" if read.mark else str(error)


def _unread_files(reads: list[_FileRead], context: ReadContext, marks: list[Mark]) -> Iterator[Gap]:
    for place, read in enumerate(reads):
        # A wrong path in a new source loses nothing.
        if read.error and (marks or not read.is_live):
            earlier = [r.mark.last for r in reads[:place] if r.mark and r.mark.last]
            later = [r for r in reads[place + 1 :] if r.mark and r.mark.first]
            is_oldest = any(r.known for r in later)
            after = earlier[-1] if earlier else None if is_oldest else last_job_in(context.cursor)
            before = later[0].mark.first if later and later[0].mark else None
            yield read.identity.as_gap(context.name, read.error, after, before)


def read_history(path: Path, context: ReadContext) -> ReadResult:
    marks = _marks_in(context.cursor)
    by_name = _read_files(path, context, marks)
    reads = sorted(by_name, key=lambda read: _age(read, marks))
    new_marks = [read.mark for read in reads if read.mark and read.mark.offset]
    result = ReadResult({"marks": [mark.model_dump(mode="json") for mark in new_marks]})
    result.errors = [read.error for read in reads if read.error]
    if context.name == "epochs":
        # Lost epochs lose no usage: their jobs are billed whole, and marked as estimated.
        return result

    result.has_rotated = any(not read.is_live for read in reads)
    if oldest := next((mark.first for mark in new_marks if mark.first), None):
        result.history_held_seconds = max(time.time() - oldest.date, 0)
    result.gaps = list(_unread_files(by_name, context, marks))
    for read in reads:
        if not read.error:
            read.identity.note_whole(context, result)
    if marks and not any(r.known == marks[-1] or r.span.has_last_stored_job for r in reads):
        resumed = next((read.span.first for read in reads if read.span.first), None)
        if resumed or not result.errors:
            last_job = last_job_in(context.cursor)
            result.lost_place = gap_between(context.name, last_job, resumed, _ROTATED_AWAY)
        if not resumed:
            result.cursor = context.cursor
    return result

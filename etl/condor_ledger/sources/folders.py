"""Folders with one ad in each file: PER_JOB_HISTORY_DIR, and the job exit hook's.

A name is no identity, since the schedd overwrites a file when a cluster id comes round again.
A file counts as read while its name, size, inode and time are those that a committed load saw.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from condor_ledger.classads import limits
from condor_ledger.classads.blocks import Record, blocks_of
from condor_ledger.ledger.loads import Cursor, Load
from condor_ledger.ledger.writer import Job, Span
from condor_ledger.sources.base import ReadContext, ReadResult, gap_between, unreadable
from condor_ledger.sources.receipts import Receipt, read_receipt, write_receipt
from condor_ledger.storage.files import write_durably
from condor_ledger.text import decode

# Never a rotated history, should the folder be the spool.
_PER_JOB_NAME = re.compile(r"history\.(?!\d{8}T\d{6}).+")
_HOOK_NAME = re.compile(r"[^.].*", re.DOTALL)
_HOOK_BYTES = 2**20
_MOST_FAILED_NAMES = 100
_RESTORED = (
    "per-job files were deleted after a load that this ledger lacks, as happens when it is "
    "restored from a backup. Restore a later backup if there is one"
)
_DELETED_UNREAD = "per-job files that could not be read were deleted. Check their permissions"
_REPLACED = (
    "the per-job folder is not the one from which we last deleted files, and unread ones may have "
    "gone with the old one. To move it, use mv or cp -a"
)
_CUT_SHORT = "the file is empty or ends in the middle of a line; its disk may have been full"


def _signature(name: str, status: os.stat_result) -> int:
    facts = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} "
    return xxh3_64_intdigest(facts.encode() + os.fsencode(name))


class _Folder:
    def __init__(self, path: Path, context: ReadContext, limit_bytes: int) -> None:
        self._path = path
        self._context = context
        self._limit_bytes = limit_bytes
        self.result = ReadResult()
        # The files that are in the ledger, whole, once this load commits.
        self.stored: dict[str, int] = {}
        self._seen: list[int] = []
        self._newest: int | None = None
        self.span = Span()
        # The files that are there, and those of them that could not be read, oldest first.
        self.names: list[str] = []
        self.failed: list[str] = []

    def read(self, names: re.Pattern[str], *, is_untrusted: bool) -> None:
        try:
            descriptor = os.open(self._path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise unreadable(self._path, error, "PER_JOB_HISTORY_DIR") from error
        try:
            records = self._records(descriptor, self._unread(descriptor, names), is_untrusted)
            blocks = blocks_of(records, str(self._path))
            self.span = self._context.writer.add(self._context.name, blocks)
        finally:
            os.close(descriptor)
        content = np.sort(np.array(self._seen, "<u8")).tobytes()
        digest = xxh3_64_hexdigest(content)
        if not (cache := self._cache(digest)).exists():
            write_durably(cache, content)
        earlier = self._context.cursor.get("newest")
        self.result.cursor = {"seen": digest, "newest": self._newest or earlier}
        self.result.was_thinned = earlier is not None and earlier not in self._seen

    def _cache(self, digest: str) -> Path:
        return self._context.cache_folder / f"{self._context.name}-{digest}"

    def _unread(self, folder: int, names: re.Pattern[str]) -> list[tuple[str, os.stat_result]]:
        known: set[int] = set()
        digest = self._context.cursor.get("seen", "")
        with suppress(FileNotFoundError):
            if xxh3_64_hexdigest(content := self._cache(digest).read_bytes()) == digest:
                known = set(np.frombuffer(content, "<u8").tolist())
        unread = []
        self.names = list(filter(names.fullmatch, os.listdir(folder)))
        for name in self.names:
            try:
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
            except FileNotFoundError:
                continue
            if (signature := _signature(name, status)) in known:
                self._note(name, status, signature)
            else:
                unread.append((name, status))
        self._context.expect(sum(min(status.st_size, self._limit_bytes) for _, status in unread))
        return sorted(unread, key=lambda file: (file[1].st_mtime_ns, file[0]))

    def _note(self, name: str, status: os.stat_result, signature: int) -> None:
        self._seen.append(signature)
        if self._is_ordinary(status):
            self.stored[name] = signature

    def _is_ordinary(self, status: os.stat_result) -> bool:
        return stat.S_ISREG(status.st_mode) and status.st_size <= self._limit_bytes

    def _records(
        self, folder: int, files: list[tuple[str, os.stat_result]], is_untrusted: bool
    ) -> Iterator[Record]:
        failures = []
        prefix = f"{self._path}/"
        for name, listed in files:
            place = prefix + (name if name.isascii() else decode(os.fsencode(name)))
            status, text = listed, b""
            try:
                if self._is_ordinary(listed):
                    status, text = self._read_file(folder, name, listed, is_untrusted)
            except FileNotFoundError:
                continue
            except OSError as error:
                failures.append(f"{place}: {error.strerror}")
                self.failed.append(name)
                continue
            self._newest = _signature(name, listed)
            self._note(name, listed, self._newest)
            if not self._is_ordinary(status) or (is_untrusted and status.st_nlink > 1):
                size_mb = self._limit_bytes // 2**20
                yield Record(b"", place, f"skipped: it is no plain file of up to {size_mb} MB")
            else:
                yield Record(text, place, None if text.endswith(b"\n") else _CUT_SHORT)
        if failures:
            self.result.errors.append(
                f"{len(failures)} files could not be read, such as {failures[0]}. "
                "Check their permissions; the next run tries them again."
            )

    def _read_file(
        self, folder: int, name: str, listed: os.stat_result, is_untrusted: bool
    ) -> tuple[os.stat_result, bytes]:
        # The file may have become a link or a pipe since it was listed.
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            status = os.fstat(descriptor) if is_untrusted else listed
            size = status.st_size if is_untrusted else status.st_size + 2**12
            return status, os.read(descriptor, size) if self._is_ordinary(status) else b""
        finally:
            os.close(descriptor)

    def tidy(self, *, deletes_files: bool) -> None:
        current = self._cache(self.result.cursor["seen"])
        for cache in self._context.cache_folder.glob(f"{self._context.name}-*"):
            if cache != current:
                cache.unlink()
        for name, signature in self.stored.items() if deletes_files else ():
            with suppress(FileNotFoundError):
                if _signature(name, (self._path / name).lstat()) == signature:
                    (self._path / name).unlink()


def last_job_in(cursor: Cursor) -> Job | None:
    return Job(*job) if (job := cursor.get("last_job")) else None


def _load_of(receipt: Receipt, context: ReadContext) -> Load | None:
    load = context.find_load(receipt.load_id)
    return load if load and load.started_date == receipt.started_date else None


def _cause_of_loss(folder: _Folder, before: Cursor, *, deletes_files: bool) -> str | None:
    """Why files may have gone unread since the cursor `before`."""
    if not set(before.get("failed", ())) <= set(folder.names):
        return _DELETED_UNREAD
    is_replaced = deletes_files and before.get("deleted_files") and folder.result.was_thinned
    return _REPLACED if is_replaced else None


def read_per_job_dir(
    path: Path, context: ReadContext, *, deletes_files: bool, has_history: bool
) -> ReadResult:
    receipt = read_receipt(path)
    deleting_load = receipt and _load_of(receipt, context)
    folder = _Folder(path, context, limits.RECORD_BYTES)
    result, load, before = folder.result, context.load, context.cursor
    # The history was read first. This counts what it brought, less the jobs that the folder has too.
    history_alone = load.records_read + load.already_known
    folder.read(_PER_JOB_NAME, is_untrusted=False)
    history_alone -= load.already_known
    # Only our receipt explains files that are gone. A folder that was replaced has an older one.
    if deletes_files and receipt and receipt.deleted_files >= before.get("deleted_files", 0):
        result.was_thinned = False
    if not before and deleting_load and deleting_load.stream != load.stream:
        before, result.is_continued = deleting_load.cursors[context.name], True
    last_before = last_job_in(before)
    last_job = folder.span.last or last_before

    is_unexplained = receipt and not deleting_load and receipt.started_date != before.get("receipt")
    if receipt and is_unexplained and receipt.last_job != last_before:
        after = last_before or receipt.first_job
        result.gaps.append(gap_between(context.name, after, receipt.last_job, _RESTORED))
        last_job = folder.span.last or receipt.last_job
        # A history that was itself restored looks unbroken, and must not close that gap.
        if history_alone < receipt.deleted_files - before.get("deleted_files", 0):
            load.thinned_inputs.append("history")
    elif cause := _cause_of_loss(folder, before, deletes_files=deletes_files):
        # Until a job follows, no history could close the gap, and its own read tells of any loss.
        if folder.span.last or not has_history:
            result.gaps.append(gap_between(context.name, last_before, folder.span.last, cause))
        else:
            result.was_thinned = True
    is_broken = result.gaps or result.was_thinned
    load.folder_read_since = (not is_broken and before.get("read_since")) or load.load_id
    result.cursor |= {
        # It must stay ahead of the files that could not be read.
        "last_job": last_before if folder.failed else last_job,
        "failed": folder.failed[:_MOST_FAILED_NAMES],
        "read_since": load.folder_read_since,
        "receipt": receipt and receipt.started_date,
        "deleted_files": (receipt.deleted_files if receipt else 0)
        + len(folder.stored) * deletes_files,
    }

    def tidy() -> None:
        if deletes_files and folder.stored:
            first_job = (receipt and receipt.first_job) or folder.span.first
            written = Receipt(
                load_id=load.load_id,
                started_date=load.started_date,
                first_job=first_job,
                last_job=last_job,
                deleted_files=result.cursor["deleted_files"],
            )
            write_receipt(path, written)
        folder.tidy(deletes_files=deletes_files)

    result.after_commit = tidy
    return result


def read_hook_dir(path: Path, context: ReadContext) -> ReadResult:
    """Job owners can write here, so nothing in it is followed, waited for or deleted."""
    folder = _Folder(path, context, _HOOK_BYTES)
    folder.read(_HOOK_NAME, is_untrusted=True)
    folder.result.after_commit = lambda: folder.tidy(deletes_files=False)
    return folder.result

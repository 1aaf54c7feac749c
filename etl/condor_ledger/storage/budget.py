"""How the configured threads and memory are shared out. The stages of a run follow each other."""

import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Semaphore
from typing import ParamSpec, TypeVar

from condor_ledger.config.model import Limits

_MIB = 2**20
# Python, the libraries, and what their allocators keep.
_FIXED_BYTES = 320 * _MIB
_PARSING_THREAD_BYTES = 96 * _MIB
_AD_READING_THREAD_BYTES = 128 * _MIB
_POLL_BYTES = 192 * _MIB
_DERIVED_JOB_BYTES = 3000
_WORKER_BYTES = 512 * _MIB

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Inline(Executor):
    def submit(
        self, work: Callable[Arguments, Result], /, *args: Arguments.args, **named: Arguments.kwargs
    ) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            future.set_result(work(*args, **named))
        except Exception as error:
            future.set_exception(error)
        return future


class _WithCaller(ThreadPoolExecutor):
    """Work that finds every helper busy is done by the caller, who would otherwise wait."""

    def __init__(self, helpers: int) -> None:
        super().__init__(helpers)
        self._idle = Semaphore(helpers)

    def submit(
        self, work: Callable[Arguments, Result], /, *args: Arguments.args, **named: Arguments.kwargs
    ) -> Future[Result]:
        if not self._idle.acquire(blocking=False):
            return _Inline().submit(work, *args, **named)
        future = super().submit(work, *args, **named)
        future.add_done_callback(lambda _: self._idle.release())
        return future


@dataclass(frozen=True)
class ResourceBudget:
    limits: Limits

    @property
    def threads(self) -> int:
        has_affinity = hasattr(os, "sched_getaffinity")
        usable = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count()
        return self.limits.threads or usable or 1

    @property
    def _free_bytes(self) -> int:
        return self.limits.memory_mib * _MIB - _FIXED_BYTES

    @property
    def helper_threads(self) -> int:
        """Threads beside the calling one, which counts toward a configured limit."""
        # Without a limit, a spare one keeps the cores busy while others wait for the disk or the GIL.
        wanted = self.threads + (-1 if self.limits.threads else 1)
        return min(wanted, self._free_bytes // 2 // _PARSING_THREAD_BYTES)

    def helpers(self) -> Executor:
        if not self.helper_threads:
            return _Inline()
        return (_WithCaller if self.limits.threads else ThreadPoolExecutor)(self.helper_threads)

    @property
    def ledger_file_bytes(self) -> int:
        """The text for one ledger file. One is gathered while others are written."""
        return min(self._free_bytes // 16, 128 * _MIB)

    @property
    def streams_at_once(self) -> int:
        """Most of a poll is waiting, so memory sets their number."""
        return min(max(self._free_bytes // _POLL_BYTES, 2), 16)

    @property
    def backlog_bytes(self) -> int:
        """For all the queries that fetch a remote backlog. One is stored only once it has ended."""
        return self._free_bytes

    @property
    def workers(self) -> int:
        """How many batches can be derived in parallel."""
        return max(min(self.threads, self._free_bytes // _WORKER_BYTES), 1)

    def share(self, workers: int) -> "ResourceBudget":
        memory_mib = (_FIXED_BYTES + self._free_bytes // workers) // _MIB
        return ResourceBudget(Limits(threads=self.threads // workers, memory_mib=memory_mib))

    @property
    def database_bytes(self) -> int:
        """The rest is for the rows on their way to Parquet."""
        return max(self._free_bytes * 2 // 3, 150 * _MIB)

    @property
    def ad_reading_setting(self) -> str:
        """For a database that may read the ads' text. Each thread holds pages that cannot spill."""
        most = max(self.database_bytes // _AD_READING_THREAD_BYTES, 1)
        return f"set threads = least(current_setting('threads'), {most})"

    @property
    def batch_jobs(self) -> int:
        """How many jobs are derived together. More than this would be no quicker."""
        return min(self._free_bytes // _DERIVED_JOB_BYTES, 280_000)

"""A lock for work that needs all of a run's memory, and threads that Ctrl-C reaches."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

_interrupted = threading.Event()

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], most: int
) -> list[Result]:
    """On Ctrl-C, each thread stops at its next lock."""
    pool = ThreadPoolExecutor(most)
    try:
        return list(pool.map(work, items))
    except KeyboardInterrupt:
        _interrupted.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        if threading.current_thread() is threading.main_thread():
            _interrupted.clear()


class TimeoutLock:
    """One thread at a time, unless that one has not moved for `patience_seconds`."""

    def __init__(self, patience_seconds: float = math.inf) -> None:
        self._patience_seconds = patience_seconds
        self._lock = threading.RLock()
        self._holder: int | None = None
        self._moved = time.monotonic()

    def note_progress(self) -> None:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        if threading.get_ident() == self._holder:
            self._moved = time.monotonic()

    @contextmanager
    def held(self) -> Iterator[None]:
        while not (has_lock := self._lock.acquire(timeout=0.2)):
            if _interrupted.is_set() or time.monotonic() - self._moved > self._patience_seconds:
                break
        try:
            if has_lock:
                self._holder = threading.get_ident()
            self.note_progress()
            yield
        finally:
            if has_lock:
                self._lock.release()

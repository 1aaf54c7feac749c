"""Cuts the days of a build into batches that fit in memory, and derives several at once.

DuckDB gives one thread to each 120,000 rows, and plans with one alone. So small batches in
parallel use the cores better than large ones, one after another.
"""

import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from math import ceil

from condor_ledger.storage.manifest import Day
from condor_ledger.storage.threads import map_in_threads
from condor_ledger.transform.day_files import write_days
from condor_ledger.transform.derive import derived_pieces
from condor_ledger.transform.machines import SPAN_TABLES
from condor_ledger.transform.session import BuildSession

_LEAST_WORKER_JOBS = 50_000
# Larger batches of whole days are no quicker, and the workers' memory can peak at the same moment.
_MOST_WORKER_JOBS = 180_000


def _estimated_jobs(session: BuildSession, days: Collection[date]) -> dict[date, float]:
    jobs_on = Counter({row["day"]: row["estimated_jobs"] for row in session.rows("job_days")})
    return {day: jobs_on[day] for day in sorted(days)}


def _cut(jobs_on: dict[date, float], most: int, workers: int = 1) -> list[list[date]]:
    """Even batches, as many for each worker. A day stays whole, so a batch can be a day over."""
    total = max(sum(jobs_on.values()), 1)
    count = workers * ceil(total / workers / most)
    batches: dict[int, list[date]] = {}
    before = 0.0
    for day, jobs in jobs_on.items():
        batches.setdefault(min(int((before + jobs / 2) / total * count), count - 1), []).append(day)
        before += jobs
    return list(batches.values())


def batches_of(session: BuildSession, days: Collection[date]) -> list[list[date]]:
    """The days in batches that fit in memory one at a time."""
    return _cut(_estimated_jobs(session, days), session.budget.batch_jobs)


def derive_batch(session: BuildSession, days: Sequence[date]) -> dict[str, Day]:
    """Write the files of these days. No view shows them until they are published."""
    written = write_days(session.warehouse, derived_pieces(session, days))
    return {day.isoformat(): Day() for day in days} | written


@contextmanager
def deriving(session: BuildSession, days: Collection[date]) -> Iterator[Iterator[dict[str, Day]]]:
    """Yields each batch's files. The caller may use `session` before it asks for them."""
    jobs_on = _estimated_jobs(session, days) if days else {}
    # Starting a worker has a fixed cost, so small builds use one. A day cannot be shared.
    shareable = sum(sorted(jobs_on.values())[:-1])
    workers = min(session.budget.workers, 1 + int(shareable / _LEAST_WORKER_JOBS))
    if workers == 1:
        yield (derive_batch(session, batch) for batch in _cut(jobs_on, session.budget.batch_jobs))
        return

    share = session.budget.share(workers)
    shared = {name: session.table(name) for name in (*SPAN_TABLES, "corrected_ends")}
    by_thread: dict[int, BuildSession] = {}

    def derive(batch: list[date]) -> dict[str, Day]:
        if not (worker := by_thread.get(threading.get_ident())):
            worker = BuildSession(session.warehouse, session.rules, session.index, share)
            by_thread[threading.get_ident()] = worker
            worker.checksums = session.checksums
            for name, table in shared.items():
                worker.supply(name, table)
        return derive_batch(worker, batch)

    pool = ThreadPoolExecutor(workers)
    try:
        yield pool.map(derive, _cut(jobs_on, min(share.batch_jobs, _MOST_WORKER_JOBS), workers))
    finally:
        pool.shutdown(cancel_futures=True)
        # Handing their memory back takes a while.
        map_in_threads(lambda worker: worker.connection.close(), [*by_thread.values()], workers)

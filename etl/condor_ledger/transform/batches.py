"""Cuts the days of a build into batches that fit in memory, and derives several at once.

DuckDB gives one thread to each 120,000 rows, and plans with one alone. So small batches side by
side use the cores better than large ones in turn.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import date
from math import ceil
from queue import SimpleQueue

from condor_ledger.storage import database
from condor_ledger.storage.manifest import Day
from condor_ledger.transform.day_files import write_days
from condor_ledger.transform.derive import derived_pieces
from condor_ledger.transform.session import BuildSession, open_session

_LEAST_WORKER_JOBS = 50_000


def _estimated_jobs(bench: BuildSession, days: Collection[date]) -> dict[date, float]:
    estimates = database.rows(
        bench.connection,
        """select day, sum(share) as jobs
           from (select unnest(days) as day, rows / len(days) as share from files where kind = 'job')
           group by day""",
    )
    jobs_on = Counter({row["day"]: row["jobs"] for row in estimates})
    return {day: jobs_on[day] for day in sorted(days)}


def _cut(jobs_on: dict[date, float], most: int, workers: int = 1) -> list[list[date]]:
    """Even batches, as many for each lane. A day stays whole, so a batch can be a day over."""
    total = max(sum(jobs_on.values()), 1)
    count = workers * ceil(total / workers / most)
    batches: dict[int, list[date]] = {}
    before = 0.0
    for day, jobs in jobs_on.items():
        batches.setdefault(min(int((before + jobs / 2) / total * count), count - 1), []).append(day)
        before += jobs
    return list(batches.values())


def batches_of(bench: BuildSession, days: Collection[date]) -> list[list[date]]:
    """The days in runs that fit in memory one at a time."""
    return _cut(_estimated_jobs(bench, days), bench.budget.batch_jobs)


def derive_batch(bench: BuildSession, days: Sequence[date]) -> dict[str, Day]:
    """Write the files of these days. No view shows them until they are published."""
    with bench.budget.helpers() as helpers:
        written = write_days(bench.warehouse, derived_pieces(bench, days), helpers)
    return {day.isoformat(): Day() for day in days} | written


@contextmanager
def deriving(bench: BuildSession, days: Collection[date]) -> Iterator[Iterator[dict[str, Day]]]:
    """Yields each batch's files. The caller may use `bench` before it asks for them."""
    jobs_on = _estimated_jobs(bench, days)
    # A lane is worth its start only if it has much to do. One day cannot be shared.
    shareable = sum(sorted(jobs_on.values())[:-1])
    workers = min(bench.budget.workers, 1 + int(shareable / _LEAST_WORKER_JOBS))
    if workers == 1:
        yield (derive_batch(bench, batch) for batch in _cut(jobs_on, bench.budget.batch_jobs))
        return

    share = bench.budget.share(workers)
    spans = bench.table("from machine_spans")
    idle: SimpleQueue[BuildSession] = SimpleQueue()

    def derive(batch: list[date]) -> dict[str, Day]:
        lane = idle.get()
        try:
            return derive_batch(lane, batch)
        finally:
            idle.put(lane)

    with ExitStack() as stack:
        for _ in range(workers):
            lane = stack.enter_context(
                open_session(bench.warehouse, bench.rules, bench.index, share)
            )
            lane.store("machine_spans", spans)
            idle.put(lane)
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, cancel_futures=True)
        yield pool.map(derive, _cut(jobs_on, share.batch_jobs, workers))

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

from condor_ledger.warehouse import database
from condor_ledger.warehouse.day_files import write_days
from condor_ledger.warehouse.derive import derived_pieces
from condor_ledger.warehouse.manifest import Day
from condor_ledger.warehouse.workbench import Workbench, open_workbench

_LEAST_LANE_JOBS = 50_000


def _estimated_jobs(bench: Workbench, days: Collection[date]) -> dict[date, float]:
    estimates = database.rows(
        bench.connection,
        """select day, sum(share) as jobs
           from (select unnest(days) as day, rows / len(days) as share from files where kind = 'job')
           group by day""",
    )
    jobs_on = Counter({row["day"]: row["jobs"] for row in estimates})
    return {day: jobs_on[day] for day in sorted(days)}


def _cut(jobs_on: dict[date, float], most: int, lanes: int = 1) -> list[list[date]]:
    """Even batches, as many for each lane. A day stays whole, so a batch can be a day over."""
    total = max(sum(jobs_on.values()), 1)
    count = lanes * ceil(total / lanes / most)
    batches: dict[int, list[date]] = {}
    before = 0.0
    for day, jobs in jobs_on.items():
        batches.setdefault(min(int((before + jobs / 2) / total * count), count - 1), []).append(day)
        before += jobs
    return list(batches.values())


def batches_of(bench: Workbench, days: Collection[date]) -> list[list[date]]:
    """The days in runs that fit in memory one at a time."""
    return _cut(_estimated_jobs(bench, days), bench.allowance.batch_jobs)


def derive_batch(bench: Workbench, days: Sequence[date]) -> dict[str, Day]:
    """Write the files of these days. No view shows them until they are published."""
    with bench.allowance.helpers() as helpers:
        written = write_days(bench.warehouse, derived_pieces(bench, days), helpers)
    return {day.isoformat(): Day() for day in days} | written


@contextmanager
def deriving(bench: Workbench, days: Collection[date]) -> Iterator[Iterator[dict[str, Day]]]:
    """Yields each batch's files. The caller may use `bench` before it asks for them."""
    jobs_on = _estimated_jobs(bench, days)
    # A lane is worth its start only if it has much to do. One day cannot be shared.
    shareable = sum(sorted(jobs_on.values())[:-1])
    lanes = min(bench.allowance.lanes, 1 + int(shareable / _LEAST_LANE_JOBS))
    if lanes == 1:
        yield (derive_batch(bench, batch) for batch in _cut(jobs_on, bench.allowance.batch_jobs))
        return

    share = bench.allowance.share(lanes)
    spans = bench.table("from machine_spans")
    idle: SimpleQueue[Workbench] = SimpleQueue()

    def derive(batch: list[date]) -> dict[str, Day]:
        lane = idle.get()
        try:
            return derive_batch(lane, batch)
        finally:
            idle.put(lane)

    with ExitStack() as stack:
        for _ in range(lanes):
            lane = stack.enter_context(
                open_workbench(bench.warehouse, bench.rules, bench.index, share)
            )
            lane.store("machine_spans", spans)
            idle.put(lane)
        pool = ThreadPoolExecutor(lanes)
        stack.callback(pool.shutdown, cancel_futures=True)
        yield pool.map(derive, _cut(jobs_on, share.batch_jobs, lanes))

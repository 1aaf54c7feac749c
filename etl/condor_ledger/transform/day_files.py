"""Sorts derived rows into one Parquet file for each table and day, while the next are derived."""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, Future
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.storage.manifest import Day, Part, Totals
from condor_ledger.storage.parquet import ROW_GROUP_ROWS, Encoder, store_part
from condor_ledger.storage.warehouse import Warehouse

# Each table's day, and the order of its rows, which makes equal inputs give equal files.
_ORDER = {
    "jobs": ("ended_at", "ad_hash"),
    "job_runs": ("job_ended_at", "ad_hash", "run_number"),
    "ce_jobs": ("ended_at", "ad_hash"),
    "adjustments": ("ended_at", "global_job_id", "jobs", "cause"),
}
_MICROSECONDS_PER_DAY = 86_400 * 10**6


class _DayFile:
    """Its row groups have one size, so its bytes do not depend on how its rows arrived."""

    def __init__(self, warehouse: Warehouse, name: str, day: date) -> None:
        self.name, self.day = name, day
        self.totals = Totals()
        self._warehouse = warehouse
        self._encoder = Encoder()
        self._waiting: list[pa.Table] = []

    def add(self, earlier: Future[None] | None, table: pa.Table, rows: Sequence[int]) -> None:
        if earlier:
            earlier.result()
        while len(rows):
            room = ROW_GROUP_ROWS - sum(map(len, self._waiting))
            self._waiting.append(pc.take(table, rows[:room], boundscheck=False))
            if len(rows) >= room:
                self._encode_waiting()
            rows = rows[room:]

    def _encode_waiting(self) -> None:
        group, self._waiting = pa.concat_tables(self._waiting).combine_chunks(), []
        self._encoder.add(group)
        if self.name == "jobs":
            for total, before in self.totals:
                added = len(group) if total == "jobs" else pc.sum(group[total]).as_py() or 0
                setattr(self.totals, total, before + added)

    def close(
        self, earlier: Future[None] | None, table: pa.Table = None, last_rows: Sequence[int] = ()
    ) -> Part:
        self.add(earlier, table, last_rows)
        if self._waiting:
            self._encode_waiting()
        stem = f"{self.name}/month={self.day:%Y-%m}/{self.day}"
        return store_part(self._warehouse, stem, self._encoder.finish())


class _DayFiles:
    def __init__(self, warehouse: Warehouse, helpers: Executor) -> None:
        self._warehouse = warehouse
        self._helpers = helpers
        self._open: dict[str, tuple[_DayFile, Future[None]]] = {}
        self._closed: deque[tuple[_DayFile, Future[Part]]] = deque()
        self._days: dict[str, Day] = {}

    def add(self, name: str, table: pa.Table) -> None:
        table = table.combine_chunks()
        order = pc.sort_indices(table, [(column, "ascending") for column in _ORDER[name]])
        days = (
            table[_ORDER[name][0]].take(order).cast(pa.int64()).to_numpy() // _MICROSECONDS_PER_DAY
        )
        for start, end in pairwise([0, *(np.flatnonzero(np.diff(days)) + 1).tolist(), len(days)]):
            day = date(1970, 1, 1) + timedelta(int(days[start]))
            if name in self._open and self._open[name][0].day != day:
                self._close(name)
            file, earlier = self._open.pop(name, (_DayFile(self._warehouse, name, day), None))
            rows = order[start:end]
            if end < len(days):
                closing = self._helpers.submit(file.close, earlier, table, rows)
                self._closed.append((file, closing))
            else:
                self._open[name] = file, self._helpers.submit(file.add, earlier, table, rows)

    def _close(self, name: str) -> None:
        file, adding = self._open.pop(name)
        self._closed.append((file, self._helpers.submit(file.close, adding)))

    def catch_up(self) -> None:
        """Wait until the rows given so far have left memory, but for each table's last group."""
        for _, adding in self._open.values():
            adding.result()
        while self._closed:
            file, part = self._closed.popleft()
            entry = self._days.setdefault(file.day.isoformat(), Day())
            entry.parts[file.name] = part.result()
            if file.name == "jobs":
                entry.totals = file.totals

    def finish(self) -> dict[str, Day]:
        for name in list(self._open):
            self._close(name)
        self.catch_up()
        return self._days


def write_days(
    warehouse: Warehouse, pieces: Iterable[tuple[str, pa.Table]], helpers: Executor
) -> dict[str, Day]:
    """A table's pieces must follow each other in time. Within one, rows may come in any order."""
    files = _DayFiles(warehouse, helpers)
    for name, table in pieces:
        if name == "jobs":
            files.catch_up()
        if len(table):
            files.add(name, table)
        # The next piece should not be derived beside this one.
        del table
    return files.finish()

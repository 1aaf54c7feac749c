"""Sorts derived rows into one Parquet file for each table and day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.sqlmodels.graph import BUILD
from condor_ledger.storage.manifest import Day, Totals
from condor_ledger.storage.parquet import ROW_GROUP_ROWS, Encoder, store_part
from condor_ledger.storage.warehouse import Warehouse


def _add(totals: Totals, jobs: pa.Table) -> None:
    for name, before in totals:
        added = len(jobs) if name == "jobs" else pc.sum(jobs[name]).as_py() or 0
        setattr(totals, name, before + added)


class _DayFile:
    """Its row groups have one size, so its bytes do not depend on how its rows arrived."""

    def __init__(self, name: str, day: date) -> None:
        self.name, self.day = name, day
        self._totals = Totals()
        self._utc_months: dict[str, Totals] = defaultdict(Totals)
        self._encoder = Encoder()
        self._waiting: list[pa.Table] = []

    def add(self, table: pa.Table, rows: pa.Array) -> None:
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
            _add(self._totals, group)
            ends = group["ended_at"]
            first, last = (f"{end.as_py():%Y-%m}" for end in (ends[0], ends[-1]))
            if first == last:
                _add(self._utc_months[first], group)
            else:
                split = pc.sum(pc.equal(pc.month(ends), int(first[5:]))).as_py()
                _add(self._utc_months[first], group[:split])
                _add(self._utc_months[last], group[split:])

    def store(self, warehouse: Warehouse, days: dict[str, Day]) -> None:
        if self._waiting:
            self._encode_waiting()
        entry = days[self.day.isoformat()]
        stem = f"{self.name}/month={self.day:%Y-%m}/{self.day}"
        entry.parts[self.name] = store_part(warehouse, stem, self._encoder.finish())
        if self.name == "jobs":
            entry.totals = self._totals
            if self._utc_months.keys() != {f"{self.day:%Y-%m}"}:
                entry.utc_months = dict(self._utc_months)


def _own(table: pa.Table, column: str) -> str:
    """Our column gives way to one of the site's that has its name."""
    return f"_{column}" if f"_{column}" in table.column_names else column


def _rows_by_day(name: str, table: pa.Table) -> Iterator[tuple[date, pa.Array]]:
    """Row numbers in the model's order, which makes equal inputs give equal files."""
    model = BUILD.models[name]
    order = pc.sort_indices(table, [(column, "ascending") for column in model.columns_in("order")])
    days = table[_own(table, model.tags["partition"])].take(order).cast(pa.int32()).to_numpy()
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(days)) + 1).tolist(), len(days)]):
        yield date(1970, 1, 1) + timedelta(int(days[start])), order[start:end]


def write_days(warehouse: Warehouse, pieces: Iterable[tuple[str, pa.Table]]) -> dict[str, Day]:
    """A table's pieces must follow each other in time. Within one, rows may come in any order."""
    days: dict[str, Day] = defaultdict(Day)
    files: dict[str, _DayFile] = {}
    for name, table in pieces:
        table = table.combine_chunks()
        for day, rows in _rows_by_day(name, table) if len(table) else ():
            if name in files and files[name].day != day:
                files.pop(name).store(warehouse, days)
            files.setdefault(name, _DayFile(name, day)).add(table, rows)
        # The next piece should not be derived beside this one.
        del table
    for file in files.values():
        file.store(warehouse, days)
    return dict(days)

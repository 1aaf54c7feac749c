"""Runs the models of the daily tables for one batch of days."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import pairwise
from math import ceil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.config.model import Column
from condor_ledger.ledger import closings
from condor_ledger.sqlmodels.graph import BUILD, daily_tables
from condor_ledger.transform.session import BuildSession

_ARROW_TYPES = {"text": "string", "number": "double", "integer": "int64", "boolean": "bool"}
SQL_TYPES = {"text": "text", "number": "double", "integer": "bigint", "boolean": "boolean"}
_ALL_TIME_UNIX = (0, 2**40)
# Batches are planned from estimates, and one more time slice has a fixed cost.
_BATCH_TOLERANCE = 1.15


def derived_pieces(session: BuildSession, days: Sequence[date]) -> Iterator[tuple[str, pa.Table]]:
    """The rows of each daily table, in pieces that fit in memory and follow each other in time."""
    closed = closings.closings_in(session.index.entries)
    has_closed_days = any(e.subject == f"{d:%Y-%m}" for e in closed for d in days)
    after_slices = [t for t in daily_tables() if "current_lines" in BUILD.upstream([t])]
    session.supply_values("batch_days", days)
    if has_closed_days:
        session.supply("current_lines", [])
    for first_unix, end_unix in pairwise(_slice_bounds(session)):
        session.offer("outside_slice", _spans_outside(first_unix, end_unix))
        if has_closed_days:
            session.collect("current_lines", "closing_lines")
        due = [t for t in daily_tables() if t not in after_slices and session.can_have_rows(t)]
        session.create(due)
        for position, name in enumerate(due):
            # Memory peaks while a table is handed over, so what is no longer read goes first.
            session.free("outside_slice", due[position:])
            yield name, _with_site_columns(session.table(name), session.rules.config.columns)
    if has_closed_days:
        paths = [
            entry.checked_path(session.warehouse, name)
            for entry in closed
            if not closings.days_of([entry]).isdisjoint(days)
            for name in (closings.JOB_LINES, closings.ADJUSTMENT_LINES)
        ]
        session.supply_files("closed_lines", session.warehouse.root, paths)
        session.drop("outside_slice")
        for name in after_slices:
            yield name, session.table(name)


def _slice_bounds(session: BuildSession) -> list[int]:
    """Times that cut a batch into even slices, if a large day makes it outgrow the memory."""
    most = session.budget.batch_jobs * _BATCH_TOLERANCE
    # The index rules out most batches, with no file opened.
    if sum(file["rows"] for file in session.rows("batch_files")) <= most:
        return list(_ALL_TIME_UNIX)
    ends_unix = session.table("batch_end_times").column(0).to_numpy()
    if len(ends_unix) <= most:
        return list(_ALL_TIME_UNIX)
    slices = ceil(len(ends_unix) / session.budget.batch_jobs)
    inner = np.quantile(ends_unix, np.arange(1, slices) / slices, method="inverted_cdf")
    return sorted({*_ALL_TIME_UNIX, *inner.tolist()})


def _spans_outside(first_unix: int, end_unix: int) -> list[dict[str, int]]:
    spans = (_ALL_TIME_UNIX[0], first_unix), (end_unix, _ALL_TIME_UNIX[1])
    return [{"first_unix": first, "end_unix": end} for first, end in spans if first < end]


def _with_site_columns(table: pa.Table, columns: Mapping[str, Column]) -> pa.Table:
    if "site_values" not in table.column_names:
        return table
    values, table = table["site_values"], table.drop_columns("site_values")
    # A site's column keeps its name when a later version adds one that is called the same.
    table = table.rename_columns([f"_{n}" if n in columns else n for n in table.column_names])
    for position, (name, column) in enumerate(columns.items()):
        texts = pc.list_element(values, position)
        table = table.append_column(name, texts.cast(_ARROW_TYPES[column.type]))
    return table

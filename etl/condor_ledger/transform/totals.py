"""What follows from a build's day files: their stored totals, and what changed hands since the last."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Limits
from condor_ledger.errors import DamageError
from condor_ledger.ledger.index import read_stored
from condor_ledger.resources import constant
from condor_ledger.sqlmodels.graph import VIEWS, daily_tables, stored_types, total_tables
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.database import arrow_schema
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.parquet import write_tables
from condor_ledger.storage.warehouse import Warehouse

# It alone sets the jobs of one day against those of others.
_UNROUTED = "unrouted_ce_jobs"


@dataclass
class Moves:
    # The rows of moved_usage: work that went from one VO or project to another.
    usage: list[Row] = field(default_factory=list)
    may_have_lost_ce_links: bool = False


def moves_between(
    warehouse: Warehouse, built: Manifest, manifest: Manifest, limits: Limits
) -> Moves:
    pairs = [
        (before, manifest.days[name].parts.get("jobs") if name in manifest.days else None)
        for name in sorted(built.days_unlike(manifest) & built.days.keys())
        if (before := built.days[name].parts.get("jobs"))
    ]
    moves = Moves(may_have_lost_ce_links=any(after is None for _, after in pairs))
    if not (replaced := [(old.path, new.path) for old, new in pairs if new and new != old]):
        return moves
    # The build may be the one that mends the old files.
    with suppress(duckdb.Error, DamageError), QuerySession(warehouse, manifest, limits) as queries:
        for name, paths in zip(
            ("jobs_before", "jobs_after"), zip(*replaced, strict=True), strict=True
        ):
            queries.supply_files(name, warehouse.root, paths)
        has_lost = queries.has_rows("stored.ce_jobs") and queries.has_rows("lost_ce_links")
        return Moves(queries.rows("moved_usage"), moves.may_have_lost_ce_links or has_lost)
    return Moves(may_have_lost_ce_links=True)


def _in_order(totals: pa.Table) -> pa.Table:
    keys = [column.name for column in totals.schema if not pa.types.is_floating(column.type)]
    return totals.sort_by([(name, "ascending") for name in keys])


def are_equal_totals(stored: pa.Table, fresh: pa.Table) -> bool:
    """Threads add in any order, so the hours may differ in their last bits."""
    hours = [column.name for column in fresh.schema if pa.types.is_floating(column.type)]
    stored, fresh = _in_order(stored), _in_order(fresh)
    return stored.drop_columns(hours).equals(fresh.drop_columns(hours)) and all(
        np.allclose(stored[name], fresh[name], rtol=1e-10, atol=1e-9, equal_nan=True)
        for name in hours
    )


class Summing(QuerySession):
    """It takes each total from the day files, and not from what is stored."""

    def __init__(self, warehouse: Warehouse, manifest: Manifest, limits: Limits) -> None:
        without_totals = {
            key: {
                name: each
                for name, each in getattr(manifest, key).items()
                if name not in total_tables()
            }
            for key in ("tables", "table_inputs")
        }
        super().__init__(
            warehouse, manifest.model_copy(update=without_totals), limits, "days_listed"
        )
        self._days, self._listed = manifest.days, {""}

    def list_days(self, days: Collection[str]) -> None:
        if (listed := self._days.keys() & days) != self._listed:
            self.supply_values("listed_days", map(date.fromisoformat, listed))
            self._listed = listed

    def total(self, name: str, days: Collection[str]) -> pa.Table:
        read = {t for t in daily_tables() if f"stored.{t}" in VIEWS.upstream([name])}
        schema = arrow_schema(stored_types(_UNROUTED if name == "unrouted_candidates" else name))
        if not any(read & self._days[day].parts.keys() for day in self._days.keys() & days):
            return schema.empty_table()
        self.list_days(days)
        return _in_order(self.table(name)).cast(schema)

    def unrouted(self, earlier: pa.Table, days: Collection[str]) -> pa.Table:
        """Hold the CE jobs of these days, and those that were unrouted before, against the jobs."""
        fresh = self.total("unrouted_candidates", days)
        if not (len(fresh) or len(earlier)):
            return fresh
        reach = timedelta(days=constant("reach_days"))
        queued = pc.min(
            pc.coalesce(fresh["queued_at"], pc.subtract(fresh["ended_at"], reach))
        ).as_py()
        # No routed job ends before its CE job was queued.
        since = str((queued - timedelta(days=2)).date()) if queued else "9"
        self.list_days([day for day in self._days if day in days or day >= since])
        self.supply("unrouted_candidates", pa.concat_tables([earlier, fresh]))
        unrouted = _in_order(self.table(_UNROUTED)).cast(fresh.schema)
        self.drop("unrouted_candidates")
        return unrouted


def without_days(rows: pa.Table, days: Collection[str]) -> pa.Table:
    """A total's first column is its day, or its month."""
    key = rows.column_names[0]
    values = {day[:7] if key == "month" else date.fromisoformat(day) for day in days}
    return rows.filter(~pc.field(key).isin(pa.array(values, rows.schema.field(0).type)))


def add_totals(
    warehouse: Warehouse, built: Manifest, manifest: Manifest, limits: Limits, moves: Moves
) -> None:
    """Only the days whose files changed are summed again."""
    if built.code_digest != manifest.code_digest:
        built = Manifest()
    changed = manifest.days_unlike(built)
    kept = [] if changed else [name for name in total_tables() if built.holds(warehouse, name, "")]
    manifest.tables |= {name: built.tables[name] for name in kept if name in built.tables}
    manifest.table_inputs |= dict.fromkeys(total_tables(), "")
    if not (due := [name for name in total_tables() if name not in kept]):
        return
    with Summing(warehouse, manifest, limits) as summing:
        # Those by month come last, since they read other days.
        for name in sorted(
            due, key=lambda name: (name == _UNROUTED, "month" in stored_types(name))
        ):
            earlier, days = read_stored(warehouse, built, name), changed
            if earlier is None or (name == _UNROUTED and moves.may_have_lost_ce_links):
                earlier, days = arrow_schema(stored_types(name)).empty_table(), set(manifest.days)
            earlier = without_days(earlier, days)
            if earlier.column_names[0] == "month":
                months = {day[:7] for day in days}
                days = {day for day in manifest.days if day[:7] in months}
            if name == _UNROUTED:
                rows = summing.unrouted(earlier, days)
            else:
                rows = pa.concat_tables([earlier, summing.total(name, days)])
            rows = rows.sort_by(rows.column_names[0]).combine_chunks()
            manifest.tables |= write_tables(warehouse, {name: rows})

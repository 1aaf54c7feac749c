"""What follows from a build's day files: their stored totals, and the usage that changed hands."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Limits
from condor_ledger.errors import DamageError
from condor_ledger.sqlmodels.columns import measures
from condor_ledger.sqlmodels.graph import total_tables
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.manifest import Manifest, Part
from condor_ledger.storage.parquet import read_part, write_part
from condor_ledger.storage.warehouse import Warehouse


def _in_order(totals: pa.Table) -> pa.Table:
    keys = [name for name in totals.column_names if name not in ("jobs", *measures())]
    return totals.sort_by([(name, "ascending") for name in keys])


def are_equal_totals(stored: pa.Table, fresh: pa.Table) -> bool:
    """Threads add in any order, so the hours may differ in their last bits."""
    stored, hours = _in_order(stored), measures()
    return stored.drop_columns(hours).equals(fresh.drop_columns(hours)) and all(
        np.allclose(stored[name], fresh[name], rtol=1e-10, atol=1e-9, equal_nan=True)
        for name in hours
    )


def sum_days(
    warehouse: Warehouse, manifest: Manifest, limits: Limits, days: Collection[str]
) -> dict[str, pa.Table]:
    """Each table of totals for these days, from the day files."""
    tables = {name: part for name, part in manifest.tables.items() if name not in total_tables()}
    without_totals = manifest.model_copy(update={"tables": tables})
    with QuerySession(warehouse, without_totals, limits, "days_listed") as queries:
        queries.supply_values("listed_days", map(date.fromisoformat, days))
        return {name: _in_order(queries.table(name)) for name in total_tables()}


def stored_totals(
    warehouse: Warehouse, built: Manifest, manifest: Manifest, limits: Limits
) -> dict[str, Part]:
    """Only the days whose files changed are summed again."""
    found = {name: read_part(warehouse, built.tables.get(name)) for name in total_tables()}
    earlier = {name: table for name, table in found.items() if table is not None}
    if earlier.keys() != found.keys() or built.code_digest != manifest.code_digest:
        earlier, built = {}, Manifest()
    kept = {name for name, day in manifest.days.items() if built.days.get(name) == day}
    if earlier and kept == manifest.days.keys() == built.days.keys():
        return {name: built.tables[name] for name in earlier}
    totals = sum_days(warehouse, manifest, limits, manifest.days.keys() - kept)
    is_kept = pc.field("end_day").isin(pa.array(map(date.fromisoformat, kept), pa.date32()))
    for name, table in earlier.items():
        both = pa.concat_tables([table.filter(is_kept), totals[name]])
        totals[name] = both.sort_by("end_day").combine_chunks()
    return {name: write_part(warehouse, name, table) for name, table in totals.items()}


def moved_usage(
    warehouse: Warehouse, built: Manifest, manifest: Manifest, limits: Limits
) -> list[Row]:
    replaced = [
        (before.path, after.path)
        for name in built.days.keys() & manifest.days.keys()
        if (before := built.days[name].parts.get("jobs"))
        and (after := manifest.days[name].parts.get("jobs"))
        and before != after
    ]
    if replaced:
        # The build may be the one that mends the old files.
        with (
            suppress(duckdb.Error, DamageError),
            QuerySession(warehouse, manifest, limits) as queries,
        ):
            before_paths, after_paths = zip(*replaced, strict=True)
            queries.supply_files("jobs_before", warehouse.root, before_paths)
            queries.supply_files("jobs_after", warehouse.root, after_paths)
            return queries.rows("moved_usage")
    return []

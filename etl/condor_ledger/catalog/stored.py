"""The schema `stored`: a build's files as relations, whichever version wrote them."""

from collections.abc import Collection
from datetime import date

from condor_ledger.errors import LedgerError
from condor_ledger.ledger import reader
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.sqlmodels.columns import added_columns, measures
from condor_ledger.sqlmodels.graph import BUILD, daily_tables, total_tables
from condor_ledger.storage import database
from condor_ledger.storage.database import identifier, parquet_scan
from condor_ledger.storage.files import require_files
from condor_ledger.storage.manifest import Manifest, read_manifest
from condor_ledger.storage.warehouse import Warehouse

JOBS_WITH_SITE_COLUMNS = "jobs_with_site_columns"


def built_manifest(warehouse: Warehouse) -> Manifest:
    """The latest build. Refuses one with missing files, whose totals would be too low."""
    manifest = read_manifest(warehouse)
    if not manifest.tables or not all(part.is_present(warehouse) for part in manifest.parts()):
        raise LedgerError(
            f"The tables in {warehouse.derived} are missing or incomplete. "
            "Nothing is lost; make them again with: condor-ledger rebuild"
        )
    return manifest


def _declared_types(table: str) -> dict[str, str]:
    """Of a table that a build may lack."""
    given = BUILD.inputs.get(table)
    return given.types if given and given.types else added_columns(table)


def _added_to(table: str, present: Collection[str]) -> dict[str, str]:
    has_measures = any(name in present for name in measures())
    added = added_columns(table) | (added_columns("measures") if has_measures else {})
    return {name: sql_type for name, sql_type in added.items() if name not in present}


class StoredTables:
    def __init__(self, warehouse: Warehouse, manifest: Manifest) -> None:
        self.warehouse = warehouse
        self.manifest = manifest

    def has_totals(self, name: str) -> bool:
        return name in self.manifest.tables and name in total_tables()

    def query(self, name: str, days: Collection[date] | None = None) -> str:
        """SQL for stored.NAME. Of a daily table it opens only `days`, if those are given."""
        root = self.warehouse.root
        if name in ("ads", "rejects"):
            kinds = [k for k in KINDS if KINDS[k].is_ad] if name == "ads" else ["reject"]
            files = [reader.every_file(kind) for kind in self.manifest.stored_kinds]
            return reader.scan_records(self.warehouse, kinds, files)
        if name == "loads":
            voided = f"select load_id from ({self.query('voided')})"
            return f"select *, load_id in ({voided}) as is_voided from ({self.query('load_index')})"
        if name == "booked_adjustments":
            empty = f"select *, month as reported_in from ({self.query('adjustments', [])})"
            if not (paths := self.manifest.booked_adjustments):
                return empty
            scan = parquet_scan(root, paths, "hive_partitioning = false, union_by_name = true")
            return f"from {scan} union all by name {empty}"
        if paths := self.manifest.closed_tables.get(name, []):
            scan = parquet_scan(root, paths, "hive_partitioning = false, union_by_name = true")
            return f"{database.no_rows(added_columns(name))} union all by name from {scan}"
        if paths := self.manifest.published_files.get(name, []):
            require_files(root, paths)
            return f"from {parquet_scan(root, paths, 'hive_partitioning = false, filename = true')}"
        if name == JOBS_WITH_SITE_COLUMNS:
            return self._daily("jobs", days, with_site_columns=True)
        if name in daily_tables():
            return self._daily(name, days, with_site_columns=False)
        if name not in self.manifest.tables:
            return database.no_rows(_declared_types(name))
        scan = parquet_scan(root, [self.manifest.tables[name].path])
        return f"select {self._columns(name, scan, with_site_columns=False)} from {scan}"

    def _columns(self, table: str, scan: str, *, with_site_columns: bool) -> str:
        """Our columns, with NULL for those that came after the build, and then the site's."""
        theirs = list(self.manifest.promoted) if table == "jobs" else []
        ours = {
            name.removeprefix("_"): identifier(name)
            for name in database.column_names(scan)
            if name not in theirs
        }
        ours |= {name: f"null::{sql_type}" for name, sql_type in _added_to(table, ours).items()}
        if with_site_columns:
            ours = {n: value for n, value in ours.items() if n not in theirs}
            ours |= {name: identifier(name) for name in theirs}
        return ", ".join(f"{value} as {identifier(name)}" for name, value in ours.items())

    def _daily(self, table: str, days: Collection[date] | None, *, with_site_columns: bool) -> str:
        root, manifest = self.warehouse.root, self.manifest
        chosen = manifest.days if days is None else sorted(map(str, days))
        parts = (manifest.days[day].parts.get(table) for day in chosen)
        paths = [part.path for part in parts if part]
        empty = manifest.tables.get(f"no_{table}")
        if not (empty or paths):
            return database.no_rows(added_columns(table) | {"month": "text"})
        sample = parquet_scan(root, [empty.path] if empty else paths[:1])
        columns = self._columns(table, sample, with_site_columns=with_site_columns)
        if not paths:
            return f"select {columns}, null::text as month from {sample}"
        # Folders such as site=A above the warehouse must not become columns.
        if "=" in str(root):
            scan = parquet_scan(root, paths, "hive_partitioning = false, filename = '_file'")
            month = r"regexp_extract(_file, '=(\d+-\d+)/[^/]*$', 1)"
            return f"select {columns}, {month} as month from {scan}"
        scan = parquet_scan(root, paths, "hive_partitioning = true, hive_types = {'month': 'text'}")
        return f"select {columns}, month from {scan}"

"""The schema `stored`: a build's files as relations, whichever version wrote them."""

from collections.abc import Collection
from datetime import date
from functools import cached_property

from condor_ledger.errors import LedgerError
from condor_ledger.ledger import reader
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.sqlmodels.columns import stored_tables
from condor_ledger.sqlmodels.graph import daily_tables, stored_types, total_tables
from condor_ledger.storage import database
from condor_ledger.storage.database import identifier, parquet_scan, program_digest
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


class StoredTables:
    def __init__(self, warehouse: Warehouse, manifest: Manifest) -> None:
        self.warehouse = warehouse
        self.manifest = manifest
        self._is_of_this_version = manifest.code_digest == program_digest()

    @cached_property
    def site_column_types(self) -> dict[str, str]:
        """The manifest of an earlier release does not state them, so its files must."""
        manifest = self.manifest
        if manifest.promoted_types or not manifest.promoted:
            return manifest.promoted_types
        scan = parquet_scan(self.warehouse.root, [manifest.tables["no_jobs"].path])
        return {name: database.column_types(scan)[name] for name in manifest.promoted}

    def has_totals(self, name: str) -> bool:
        return name in total_tables() and self.manifest.has(name)

    def has_files(self, name: str, days: Collection[date] | None = None) -> bool:
        """A table without any has no rows."""
        return (
            "reject" in self.manifest.stored_kinds
            if name == "rejects"
            else bool(self._paths(name, days))
        )

    def _paths(self, name: str, days: Collection[date] | None) -> list[str]:
        manifest = self.manifest
        if name in daily_tables():
            chosen = manifest.days if days is None else sorted(map(str, days))
            return [part.path for day in chosen if (part := manifest.days[day].parts.get(name))]
        if name in manifest.tables:
            return [manifest.tables[name].path]
        frozen = manifest.closed_tables | {"booked_adjustments": manifest.booked_adjustments}
        return (frozen | manifest.published_files).get(name, [])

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
        table = "jobs" if name == JOBS_WITH_SITE_COLUMNS else name
        columns = self._columns(name)
        if not (paths := self._paths(table, days)):
            return database.no_rows({shown: sql_type for shown, (_, sql_type) in columns.items()})
        values = {shown: identifier(stored) for shown, (stored, _) in columns.items()}
        options = "hive_partitioning = false"
        if table in self.manifest.published_files:
            require_files(root, paths)
            options += ", filename = true"
        elif table in daily_tables() and "=" in str(root):
            # Folders such as site=A above the warehouse must not become columns.
            options += ", filename = '_file'"
            values["month"] = r"regexp_extract(_file, '=(\d+-\d+)/[^/]*$', 1)"
        elif table in daily_tables():
            options = "hive_partitioning = true, hive_types = {'month': 'text'}"
        elif table not in self.manifest.tables:
            options += ", union_by_name = true"
        scan = parquet_scan(root, paths, options)
        # The ledger's files are never written again, so any version may have made them.
        if not self._is_of_this_version or paths[0].startswith("ledger/"):
            present = {*database.column_types(scan), "month"}
            lacking = stored_tables()[table].lacking if table in stored_tables() else {}
            for shown, (stored, sql_type) in columns.items():
                value = values[shown] if stored in present else lacking.get(shown, "null")
                values[shown] = f"({value})::{sql_type}"
        listed = ", ".join(f"{value} as {identifier(shown)}" for shown, value in values.items())
        return f"select {listed} from {scan}"

    def _columns(self, name: str) -> dict[str, tuple[str, str]]:
        """Each with its name in the files and its type. A site's column keeps a name that we use too."""
        table, theirs = name.replace(JOBS_WITH_SITE_COLUMNS, "jobs"), {}
        if table == "jobs":
            theirs = {n: (n, sql_type) for n, sql_type in self.site_column_types.items()}
        columns = {
            n: (f"_{n}" if n in theirs else n, sql_type)
            for n, sql_type in stored_types(table).items()
        }
        if name == JOBS_WITH_SITE_COLUMNS:
            hidden = {*theirs, "end_day"}
            columns = {n: each for n, each in columns.items() if n not in hidden} | theirs
        return columns | ({"month": ("month", "text")} if table in daily_tables() else {})

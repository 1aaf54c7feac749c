"""Runs the product's own queries, checks, reports and exports on a build."""

from datetime import date

from condor_ledger.catalog.stored import JOBS_WITH_SITE_COLUMNS, StoredTables
from condor_ledger.config.model import Config, Limits
from condor_ledger.ledger.reader import scan_records
from condor_ledger.ledger.streams import configured_sources
from condor_ledger.sqlmodels.graph import QUERIES, daily_tables
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse

_HOLE_TYPES = {"hole_id": "text", "until_at": "timestamp", "jobs": "bigint"}
_HOLE_TYPES |= {"core_hours": "double", "widened_number": "bigint"}


class QuerySession(Session):
    """It sees none of the site's own columns and views, so that those cannot change an answer.

    `scope` names the model in sql/queries/scopes that says which daily files to open.
    """

    def __init__(
        self,
        warehouse: Warehouse,
        manifest: Manifest,
        limits: Limits | None = None,
        scope: str | None = None,
        *,
        in_utc: bool = False,
    ) -> None:
        """With `in_utc`, moments fall on UTC's days, although the files are those of the books' days."""
        macros = manifest.calendar.macros()
        macros = {n: text for n, text in macros.items() if not in_utc or n == "utc_month()"}
        engine = database.Engine.borrow(limits, warehouse.spill_folder, self.tuning(limits), macros)
        super().__init__(QUERIES, engine, macros)
        self._stored = StoredTables(warehouse, manifest)
        self._scope, self.calendar = scope, manifest.calendar
        database.run(self.connection, "create schema stored")
        if scope:
            files = [
                {"table_name": table, "day": date.fromisoformat(name)}
                for name, day in manifest.days.items()
                for table in day.parts
            ]
            self.offer("stored_days", files)

    def tuning(self, limits: Limits | None) -> str:
        """Settings for its database. They outlast a session, so only equal ones share that."""
        return ""

    def supply_period(self, first_day: date, last_day: date) -> None:
        self.supply_row("period", first_day=first_day, last_day=last_day)

    def supply_sources(self, config: Config) -> None:
        """Judge by the sources that are configured now, and not by those of the last build."""
        self.supply("stored.configured_sources", configured_sources(config))

    def _days_in_scope(self, table: str) -> list[date] | None:
        if not (self._scope and table in daily_tables()):
            return None
        return [row["day"] for row in self.rows(self._scope) if row["table_name"] == table]

    def has_rows(self, name: str) -> bool:
        if name.startswith("stored.") or self._stored.has_totals(name):
            return self._stored.has_files(name.removeprefix("stored."))
        return super().has_rows(name)

    def _is_ruled_out(self, name: str) -> bool:
        """Planning the search for a kind of hole takes far longer than seeing that there is none."""
        return name in QUERIES.layer("holes") and not self.can_have_rows(name)

    def needs(self, name: str) -> set[str]:
        if self._is_ruled_out(name) or self._stored.has_totals(name):
            return set()
        if name == f"stored.{JOBS_WITH_SITE_COLUMNS}":
            return {"stored.jobs"}
        if self._scope and name in map("stored.{}".format, daily_tables()):
            return {self._scope}
        return super().needs(name)

    def definition(self, name: str) -> str:
        schema, _, table = name.rpartition(".")
        if self._is_ruled_out(name):
            return database.no_rows(_HOLE_TYPES)
        if table == JOBS_WITH_SITE_COLUMNS:
            return "select * exclude (end_day) from stored.jobs"
        if schema or self._stored.has_totals(name):
            return self._stored.query(table, self._days_in_scope(table))
        if scan := QUERIES.scans.get(name):
            return scan_records(self._stored.warehouse, scan.kinds, self.rows(scan.files_model))
        return super().definition(name)

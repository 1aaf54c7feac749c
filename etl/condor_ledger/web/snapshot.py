"""The latest build, open for many readers. It takes no lock, so it can hold up no run."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cached_property, lru_cache

import pyarrow as pa

from condor_ledger.books import Books
from condor_ledger.catalog.stored import StoredTables
from condor_ledger.catalog.views import Views
from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Config, Limits
from condor_ledger.config.tables.pledges import pledge_rows
from condor_ledger.errors import UsageError
from condor_ledger.health.attempts import is_under_way, read_attempts
from condor_ledger.health.findings import finding
from condor_ledger.health.status import Status, read_status
from condor_ledger.health.verdict import Verdict, judge
from condor_ledger.periods import Period, months_between, year_start
from condor_ledger.reports.gather import supply_pledges
from condor_ledger.reports.window import Window
from condor_ledger.sqlmodels.graph import PAGES
from condor_ledger.sqlmodels.parsing import references_in
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage import database
from condor_ledger.storage.warehouse import Warehouse

log = logging.getLogger(__name__)
# Whether a source is overdue depends on the time, and not only on the build.
_LONGEST_LIFE_SECONDS = 900
# Three databases can be at work at once: the old build's, the new one's, and a download's.
_MEMORY_MIB = 600


class Snapshot:
    def __init__(self, config: Config, config_error: UsageError | None = None) -> None:
        limits = Limits(threads=config.limits.threads, memory_mib=_MEMORY_MIB)
        self.config = config.model_copy(update={"limits": limits})
        self.source = Books(self.config)
        self.warehouse, self.manifest = self.source.warehouse, self.source.manifest
        self._connection = database.new_connection(limits)
        self._views = Views(self._connection, StoredTables(self.warehouse, self.manifest))
        self._supplying, self._supplied = threading.RLock(), set[str]()
        self._config_error = config_error
        database.run(self._connection, "set parquet_metadata_cache = true")
        database.run(self._connection, "set enable_external_file_cache = false")
        today = datetime.now(UTC).date()
        days = [date.fromisoformat(n) for n, day in self.manifest.days.items() if day.totals.jobs]
        self.last_day = max((day for day in days if day <= today), default=today)
        self.first_day = min([*days, self.last_day])
        self.remembered_rows = lru_cache(256)(self.rows)
        self.projects = self.rows("from projects")
        self._suppliers: dict[str, Callable[[], list[Row]]] = {
            "pledges": self._pledges,
            "pledge_fulfilment": self._pledge_fulfilment,
            "month_states": lambda: self.rows(PAGES.text("state_of_months")),
            "attention": self._attention,
            "source_health": lambda: self.status.sources,
            "unscaled_hosts": lambda: self.status.unscaled_hosts,
        }

    def rows(self, query: str) -> list[Row]:
        """Each view is made when it is first read."""
        if found := references_in(query):
            with self._supplying:
                self._views.show(found.relations)
                self._views.create_macros(found.functions)
        with self._connection.cursor() as cursor:
            database.run(cursor, "set TimeZone = 'UTC'")
            return database.rows(cursor, query)

    def supply(self, name: str) -> None:
        """Make one of the tables that no view gives, the first time that it is asked for."""
        if name not in self._suppliers or name in self._supplied:
            return
        with self._supplying, self._connection.cursor() as cursor:
            if name not in self._supplied:
                types = PAGES.inputs[name].types
                rows = [
                    {column: row[column] for column in types} for row in self._suppliers[name]()
                ]
                database.run(cursor, f"create table {name} as {database.no_rows(types)}")
                if rows:
                    with database.registered(cursor, pa.Table.from_pylist(rows)) as source:
                        database.run(cursor, f"insert into {name} from {source}")
                self._supplied.add(name)

    @cached_property
    def verdict(self) -> Verdict:
        verdict = judge(self.source, remembers=False)
        if error := self._config_error:
            verdict.add(
                [finding("failure", "run", f"The configuration cannot be used: {error}", "")]
            )
        return verdict

    @cached_property
    def status(self) -> Status:
        return read_status(self.source, self.verdict)

    def _attention(self) -> list[Row]:
        return [
            {
                "level": "needs attention" if each.needs_attention else "worth knowing",
                "finding": each.text,
                "next_step": each.next_step,
            }
            for each in self.verdict.findings
        ]

    def _pledges(self) -> list[Row]:
        """A table that cannot be read is a finding."""
        with suppress(UsageError):
            return pledge_rows(self.config.pledges, self.config.date_order)
        return []

    @property
    def pledge_year(self) -> Period:
        last = f"{self.last_day:%Y-%m}"
        return Period("", year_start(last, self.config.reports.pledge_year_start_month), last)

    def _pledge_fulfilment(self) -> list[Row]:
        """From the report's own model."""
        if not (pledges := self._pledges()):
            return []
        year = self.pledge_year
        window = Window.of(year, self.manifest).with_imports(self.warehouse)
        with window.queries(self.warehouse, self.config.limits, "days_shown") as queries:
            supply_pledges(queries, pledges)
            queries.supply_row("coverage", is_whole_site=True)
            queries.supply_values(
                "listed_months", months_between(year.first_month, year.last_month)
            )
            return queries.rows("fulfilment")[:-1]


class Shelf:
    """Hands out the newest Snapshot."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._opening = threading.Lock()
        self._inputs = self._present_inputs()
        self._books = Snapshot(config)

    def _present_inputs(self) -> list[object]:
        """A snapshot stands for as long as these do."""
        config, warehouse = self._config, Warehouse(self._config.warehouse)
        tables = [
            config.benchmarks.table,
            config.vo_map,
            config.pledges,
            *config.billing_tables.values(),
        ]
        paths = [warehouse.manifest, warehouse.ledger / "entries", config.file, *tables]
        return [
            [path.stat().st_mtime_ns for path in paths if path and path.exists()],
            [(each, is_under_way(warehouse, each)) for each in read_attempts(warehouse)],
            time.monotonic() // _LONGEST_LIFE_SECONDS,
        ]

    def newest(self) -> Snapshot:
        with self._opening:
            if self._present_inputs() != self._inputs:
                config_error = None
                try:
                    self._config = (
                        load_config(self._config.file) if self._config.file else self._config
                    )
                except UsageError as error:
                    log.warning(
                        "%s The last good configuration stays in use.", config_error := error
                    )
                inputs = self._present_inputs()
                self._books, self._inputs = Snapshot(self._config, config_error), inputs
                # The old database goes only with the cycle that holds it.
                gc.collect()
            return self._books

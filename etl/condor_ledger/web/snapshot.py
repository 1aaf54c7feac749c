"""The latest build, open for many readers. It takes no lock, so it can hold up no run."""

import gc
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from condor_ledger.billing import frozen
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
from condor_ledger.ledger.closing_digests import seals_by_month
from condor_ledger.ledger.entries import Entry
from condor_ledger.periods import Period
from condor_ledger.reports.awards import award_of
from condor_ledger.reports.figures import Award
from condor_ledger.reports.frozen import closings_by_month
from condor_ledger.reports.window import Window
from condor_ledger.sqlmodels.parsing import references_in
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage import database
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.billing_rules import read_project_rows
from condor_ledger.transform.single_tables import as_stored

log = logging.getLogger(__name__)
# Whether a source is overdue depends on the time, and not only on the build.
_LONGEST_LIFE_SECONDS = 900
# Three databases can be at work at once: the old build's, the new one's, and a download's.
_MEMORY_MIB = 600


class Snapshot:
    """The pledges, and who leads which project, are those of today's files, as in a report."""

    def __init__(self, config: Config, config_error: UsageError | None = None) -> None:
        limits = Limits(threads=config.limits.threads, memory_mib=_MEMORY_MIB)
        self.config = config.model_copy(update={"limits": limits})
        self.source = Books(self.config)
        self.warehouse, self.manifest = self.source.warehouse, self.source.manifest
        self._connection = database.new_connection(limits)
        self._views = Views(self._connection, StoredTables(self.warehouse, self.manifest))
        self._creating = threading.Lock()
        self._config_error = config_error
        database.run(self._connection, "set parquet_metadata_cache = true")
        database.run(self._connection, "set enable_external_file_cache = false")
        today = self.manifest.calendar.today
        days = [date.fromisoformat(n) for n, day in self.manifest.days.items() if day.totals.jobs]
        self.last_day = max((day for day in days if day <= today), default=today)
        self.newest_day = max([*days, self.last_day])
        self.first_day = min([*days, self.last_day])
        self.window = Window.of(
            Period.of_month(f"{self.last_day:%Y-%m}"), self.manifest
        ).with_imports(self.warehouse)
        self.remembered_rows = lru_cache(256)(self.rows)
        self.pledge_days = lru_cache(32)(self._pledge_days)
        self.award = lru_cache(64)(self._award)
        self.frozen_projects = lru_cache(32)(self._frozen_projects)
        # A table that cannot be read is a finding.
        self.pledges: list[Row] | None = None
        with suppress(UsageError):
            self.pledges = pledge_rows(config.pledges, config.date_order)
        self._views.supply("stored.pledge_table", as_stored("pledge_table", self.pledges or []))
        try:
            self.projects = read_project_rows(config)
        except UsageError:
            self.projects = self.rows("from projects")

    @contextmanager
    def _cursor_for(self, query: str) -> Iterator[database.Connection]:
        """Each view is made when it is first read."""
        if found := references_in(query):
            with self._creating:
                self._views.show(found.relations)
                self._views.create(name for name in found.relations if name.startswith("stored."))
                self._views.create_macros(found.functions)
        with self._connection.cursor() as cursor:
            database.run(cursor, "set TimeZone = 'UTC'")
            yield cursor

    def rows(self, query: str) -> list[Row]:
        with self._cursor_for(query) as cursor:
            return database.rows(cursor, query)

    def stream(self, query: str) -> Iterator[Row]:
        with self._cursor_for(query) as cursor:
            names = [column[0] for column in cursor.execute(query).description]
            for row in chain.from_iterable(iter(lambda: cursor.fetchmany(2048), [])):
                yield dict(zip(names, row, strict=True))

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {alias.lower(): row["project"] for row in self.projects for alias in row["aliases"]}

    def project_of(self, name: str) -> str:
        """Today's name of a project that a pledge, a closing or a link may know by an alias."""
        return self._aliases.get(name.lower(), name)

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

    @cached_property
    def closings(self) -> dict[str, Entry]:
        return closings_by_month(self.warehouse)

    @cached_property
    def seals(self) -> dict[str, Entry]:
        return seals_by_month(self.warehouse)

    @cached_property
    def can_draft_statements(self) -> bool:
        stale = self.source.staleness()
        return not (stale.rule_changes or stale.is_of_other_version)

    def _frozen_projects(self, month: str) -> set[str | None] | None:
        """Those with a frozen statement. None if the month's statements are still drafts."""
        if seal := frozen.seal_of(self.config, self.closings.get(month), self.seals.get(month)):
            return {each.project for each in frozen.frozen_statements(self.warehouse, seal)}
        return None

    @cached_property
    def allocations(self) -> list[Row]:
        with self.source.queries() as queries:
            return queries.rows("all_allocations")

    def _pledge_days(self, first: date, last: date) -> list[dict[str, Any]]:
        """By the reports' own model, which pledges no day that has not come."""
        if not self.pledges:
            return []
        with self.source.queries() as queries:
            queries.supply("stored.pledge_table", as_stored("pledge_table", self.pledges))
            (span,) = queries.rows("pledge_span")
            queries.supply_row("pledge_span", first_day=first, last_day=min(last, span["last_day"]))
            return queries.rows("pledge_days")

    def _award(self, funder: str, first: date) -> Award:
        last = self.window.counted_until
        return award_of(self.config, self.warehouse, self.manifest, funder, first, last)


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

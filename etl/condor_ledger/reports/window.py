"""The days that a report looks at, so that its cost does not grow with the warehouse."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise

from condor_ledger import periods
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Limits
from condor_ledger.periods import Period, add_months, months_between
from condor_ledger.resources import constant
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.parquet import read_part
from condor_ledger.storage.warehouse import Warehouse

TREND_MONTHS = 12
_REACH_DAYS = constant("reach_days")
_JOBS_OF_A_BUSY_WEEK = 5


@dataclass(frozen=True)
class Window:
    period: Period
    manifest: Manifest
    is_finished: bool
    counted_until: date
    is_for_closing: bool = False
    # The months with opening balances.
    imported_months: frozenset[str] = frozenset()

    @classmethod
    def of(cls, period: Period, manifest: Manifest, *, is_for_closing: bool = False) -> "Window":
        days = sorted(name for name, day in manifest.days.items() if "jobs" in day.parts)
        is_finished = period.last_month < manifest.calendar.this_month
        until = periods.last_day(period.last_month)
        if not is_finished:
            # A clock that ran ahead on some schedd must not stretch the pledge.
            limit = periods.last_day(manifest.calendar.this_month).isoformat()
            newest = max((day for day in days if day <= limit), default="")
            until = date.fromisoformat(max(newest, f"{period.first_month}-01"))
        return cls(period, manifest, is_finished, until, is_for_closing)

    @cached_property
    def job_days(self) -> dict[date, int]:
        """The number of jobs that ended on each day, in order."""
        days = sorted(self.manifest.days.items())
        return {date.fromisoformat(name): day.totals.jobs for name, day in days if day.totals.jobs}

    @cached_property
    def books_open_on(self) -> date | None:
        """The end of the oldest job, leaving out single jobs whose date stands apart."""
        days, jobs = list(self.job_days), list(self.job_days.values())
        for place, (day, following) in enumerate(pairwise(days)):
            distance_days = (following - day).days
            week = bisect_left(days, following + timedelta(days=7))
            is_apart = (distance_days > _REACH_DAYS and sum(jobs[place + 1 :]) > 1) or (
                distance_days > 2 and sum(jobs[place + 1 : week]) >= _JOBS_OF_A_BUSY_WEEK
            )
            if jobs[place] > 1 or not is_apart:
                return day
        return days[-1] if days else None

    @property
    def first_day(self) -> date:
        return periods.first_day(self.period.first_month)

    @property
    def last_month(self) -> str:
        """The last month that has figures."""
        return f"{self.counted_until:%Y-%m}"

    @property
    def opening_month(self) -> str:
        return f"{self.books_open_on:%Y-%m}" if self.books_open_on else self.period.first_month

    def with_imports(self, warehouse: Warehouse) -> "Window":
        totals = read_part(warehouse, self.manifest.tables.get("opening_totals"))
        months = set(totals["month"].to_pylist() if totals else ())
        return replace(self, imported_months=frozenset(months - self._own_months))

    @property
    def _own_months(self) -> set[str]:
        return {f"{day:%Y-%m}" for day in self.job_days}

    @property
    def first_known_month(self) -> str:
        """The start of the unbroken run of imported months that leads up to the books."""
        month = self.opening_month
        while add_months(month, -1) in self.imported_months:
            month = add_months(month, -1)
        return month

    @property
    def trend_months(self) -> list[str]:
        """A longer period's own months, or one month and those before it.

        Months before the ledger's first are unknown, not zero, so they are left out.
        """
        first = self.period.first_month
        if self.period.is_month:
            first = add_months(self.last_month, 1 - TREND_MONTHS)
        with_jobs = (month for day in self.job_days if (month := f"{day:%Y-%m}") >= first)
        if (known := self.first_known_month) > first:
            first = min(known, next(with_jobs, known))
        return months_between(min(first, self.last_month), self.last_month)

    @property
    def earlier_months(self) -> list[str]:
        """The period before, if a comparison with it is fair."""
        length = len(months_between(self.period.first_month, self.period.last_month))
        first = add_months(self.period.first_month, -length)
        if not self.is_finished or first < self.first_known_month:
            return []
        return months_between(first, add_months(self.period.first_month, -1))

    @property
    def last_year_months(self) -> list[str]:
        """The same months a year before, if the books reach back to them."""
        first, last = (
            add_months(month, -12) for month in (self.period.first_month, self.last_month)
        )
        return months_between(first, last) if first >= self.first_known_month else []

    @property
    def shown_from(self) -> date:
        year_ago = add_months(self.last_month, 1 - TREND_MONTHS)
        months = [year_ago, self.period.first_month, *self.earlier_months, *self.last_year_months]
        return periods.first_day(min(months))

    @property
    def last_day(self) -> date:
        return periods.last_day(self.period.last_month)

    def queries(self, warehouse: Warehouse, limits: Limits, scope: str) -> QuerySession:
        queries = QuerySession(warehouse, self.manifest, limits, scope)
        queries.supply_period(self.first_day, self.last_day)
        queries.supply_row(
            "report_window",
            shown_from=self.shown_from,
            counted_until=self.counted_until,
            is_for_closing=self.is_for_closing,
        )
        return queries

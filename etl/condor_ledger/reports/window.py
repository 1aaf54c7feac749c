"""The days that a report looks at, so that its cost does not grow with the warehouse."""

from dataclasses import dataclass
from datetime import date, timedelta

from condor_ledger import periods
from condor_ledger.periods import Period, add_months, months_between
from condor_ledger.storage.manifest import Day, Manifest

TREND_MONTHS = 12
# How far apart a run and its job's end, or a routed job's end and its CE job's, are looked for.
REACH = timedelta(days=45)


@dataclass(frozen=True)
class Window:
    period: Period
    manifest: Manifest
    is_finished: bool
    # The day on which the ledger's oldest job ended.
    books_open_on: date | None
    counted_until: date

    @classmethod
    def of(cls, period: Period, manifest: Manifest) -> "Window":
        days = sorted(name for name, day in manifest.days.items() if "jobs" in day.parts)
        is_finished = period.last_month < periods.this_month()
        until = periods.last_day(period.last_month)
        if not is_finished:
            # A clock that ran ahead on some schedd must not stretch the pledge.
            limit = periods.last_day(periods.this_month()).isoformat()
            newest = max((day for day in days if day <= limit), default="")
            until = date.fromisoformat(max(newest, f"{period.first_month}-01"))
        opening = date.fromisoformat(days[0]) if days else None
        return cls(period, manifest, is_finished, opening, until)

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

    @property
    def trend_months(self) -> list[str]:
        """Months before the ledger's first are unknown, not zero, so they are left out."""
        first = min(self.period.first_month, add_months(self.last_month, 1 - TREND_MONTHS))
        return months_between(min(max(first, self.opening_month), self.last_month), self.last_month)

    @property
    def earlier_months(self) -> list[str]:
        """The period before, if a comparison with it is fair."""
        length = len(months_between(self.period.first_month, self.period.last_month))
        first = add_months(self.period.first_month, -length)
        if not self.is_finished or first < self.opening_month:
            return []
        return months_between(first, add_months(self.period.first_month, -1))

    @property
    def shown_from(self) -> date:
        year_ago = add_months(self.last_month, 1 - TREND_MONTHS)
        return periods.first_day(min(year_ago, self.period.first_month, *self.earlier_months))

    def shown(self) -> Manifest:
        """The jobs of the months shown, the runs of the period, and every adjustment."""
        spans = {"jobs": self.shown_from, "job_runs": self.first_day}
        days = {}
        for name, day in self.manifest.days.items():
            wanted = {
                t for t, since in spans.items() if str(since) <= name <= str(self.counted_until)
            }
            if parts := {t: p for t, p in day.parts.items() if t in wanted or t == "adjustments"}:
                days[name] = Day(parts=parts)
        return self.manifest.model_copy(update={"days": days})

    def around(self) -> Manifest:
        """The period, and the days on both sides that can hold its runs and routed jobs."""
        return self.manifest.within(str(self.first_day - REACH), str(self.counted_until + REACH))

    def running(self) -> Manifest:
        """The days whose jobs may have run in the period."""
        first, last = str(self.first_day), str(self.counted_until + REACH)
        # The view utilisation counts capacity from the first run that it sees to the last.
        days = [name for name, day in self.manifest.days.items() if "job_runs" in day.parts]
        return self.manifest.within(
            max((day for day in days if day < first), default=first),
            min((day for day in days if day > last), default=last),
        )

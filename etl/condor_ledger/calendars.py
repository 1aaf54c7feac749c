"""The books' days and months: those of the site's time zone, unless a month was closed in another."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from condor_ledger.periods import add_months, first_day, zone_rules


def _midnight(day: date, zone: str) -> datetime:
    return datetime.combine(day, time(), zone_rules(zone)).astimezone(UTC).replace(tzinfo=None)


@dataclass(frozen=True)
class Era:
    """Months in a row that have one zone. Moments are in UTC, without a zone, as in the tables."""

    zone: str
    first_day: date = date.min
    starts_at: datetime = datetime.min


@dataclass(frozen=True)
class Calendar:
    eras: tuple[Era, ...] = (Era("UTC"),)

    @classmethod
    def of(cls, zone: str, closed: Mapping[str, str]) -> "Calendar":
        """`closed` has each closed month with its zone, in the order of the closings."""
        eras = [Era(zone)]
        months = {*closed, *(add_months(month, 1) for month in closed)}
        for month in sorted(months):
            if (own := closed.get(month, zone)) != eras[-1].zone:
                # Of two neighbours, the one that was closed first has fixed their border.
                senior = next(m for m in closed if m in (month, add_months(month, -1)))
                day = first_day(month)
                eras.append(Era(own, day, _midnight(day, closed[senior])))
        return cls(tuple(eras))

    @property
    def zone(self) -> str:
        return self.eras[-1].zone

    @property
    def is_utc(self) -> bool:
        return self == Calendar()

    def zone_of(self, day: date) -> str:
        return next(era.zone for era in reversed(self.eras) if era.first_day <= day)

    def local_time(self, moment: datetime) -> datetime:
        return moment.replace(tzinfo=UTC).astimezone(zone_rules(self.zone))

    def day_of(self, moment: datetime) -> date:
        place = max(n for n, era in enumerate(self.eras) if era.starts_at <= moment)
        era, later = self.eras[place], self.eras[place + 1 : place + 2]
        day = max(moment.replace(tzinfo=UTC).astimezone(zone_rules(era.zone)).date(), era.first_day)
        return min([day, *(each.first_day - timedelta(days=1) for each in later)])

    def start_of(self, day: date) -> datetime:
        """Where the zone moves by over 24 hours, a day is left empty."""
        era = next(era for era in reversed(self.eras) if era.first_day <= day)
        start = era.starts_at if day == era.first_day else _midnight(day, era.zone)
        later = (each.starts_at for each in self.eras if each.first_day > day)
        return min([max(start, era.starts_at), *later])

    @property
    def today(self) -> date:
        return self.day_of(datetime.now(UTC).replace(tzinfo=None))

    @property
    def this_month(self) -> str:
        return f"{self.today:%Y-%m}"

    def macros(self) -> dict[str, str]:
        """What takes the place of those macros of sql/macros/times.sql that are written for UTC."""
        if self.is_utc:
            return {}
        days, starts = [], []
        for era, following in zip(self.eras, [*self.eras[1:], None], strict=True):
            day = f"timezone('{era.zone}', timezone('UTC', moment::timestamp))::date"
            # Where the clocks change at midnight, one of these two is an hour late.
            start = (
                f"least(timezone('UTC', timezone('{era.zone}', day::timestamp)), timezone('UTC', "
                f"timezone('{era.zone}', day::timestamp - interval 1 second)) + interval 1 second)"
            )
            if era.first_day > date.min:
                day = f"greatest({day}, date '{era.first_day}')"
                start = f"greatest({start}, timestamp '{era.starts_at}')"
                starts.append(f"when day = date '{era.first_day}' then timestamp '{era.starts_at}'")
            if following:
                day = f"least({day}, date '{following.first_day}' - 1)"
                start = f"least({start}, timestamp '{following.starts_at}')"
            days.append(
                f"when moment < timestamp '{following.starts_at if following else 'infinity'}' then {day}"
            )
            starts.append(
                f"when day < date '{following.first_day if following else 'infinity'}' then {start}"
            )
        bodies = {
            "book_day(moment)": f"case {' '.join(days)} end",
            "day_start(day)": f"case {' '.join(starts)} end",
            "utc_month(month, moment)": "strftime(moment, '%Y-%m')",
        }
        return {
            f"{head.partition('(')[0]}()": f"create macro {head} as {body};"
            for head, body in bodies.items()
        }

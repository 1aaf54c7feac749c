"""Calendar months, written 2026-03 as in the views, and runs of them."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from condor_ledger.errors import UsageError

# Spelt out, since strftime follows the locale.
_MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


@cache
def zone_rules(name: str) -> ZoneInfo:
    """Those of the package tzdata, which agree with DuckDB's. The system's can be older."""
    with files("tzdata").joinpath("zoneinfo", name).open("rb") as file:
        return ZoneInfo.from_file(file, key=name)


def parse_month(text: str) -> str:
    found = re.fullmatch(r"(\d{4})-(\d\d?)", text.strip(), re.ASCII)
    if not found or not (1 <= int(found[2]) <= 12 and 1970 <= int(found[1]) < 2100):
        raise UsageError(f"{text!r} is not a month. Write the year and the month, like 2026-03.")
    return f"{found[1]}-{int(found[2]):02d}"


def add_months(month: str, count: int) -> str:
    year, number = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + count, 12)
    return f"{year:04d}-{number + 1:02d}"


def first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def this_utc_month() -> str:
    return f"{datetime.now(UTC):%Y-%m}"


def last_day(month: str) -> date:
    return first_day(add_months(month, 1)) - timedelta(days=1)


def months_between(first: str, last: str) -> list[str]:
    """Both included."""
    count = (int(last[:4]) - int(first[:4])) * 12 + int(last[5:]) - int(first[5:]) + 1
    return [add_months(first, number) for number in range(count)]


def year_start(month: str, start_month: int) -> str:
    """The first month of the pledge year that holds `month`."""
    return add_months(month, -((int(month[5:]) - start_month) % 12))


def month_title(month: str) -> str:
    return f"{_MONTH_NAMES[int(month[5:]) - 1]} {month[:4]}"


def day_title(day: date) -> str:
    return f"{day.day} {_MONTH_NAMES[day.month - 1]} {day.year}"


def zone_title(zone: str) -> str:
    return zone if zone == "UTC" else f"the time zone {zone}"


def span_title(first: str, last: str) -> str:
    if first == last:
        return month_title(first)
    start = month_title(first)
    return f"{start[:-5] if first[:4] == last[:4] else start} to {month_title(last)}"


@dataclass(frozen=True)
class Period:
    """Whole months in a row. `name` is fit for a file name."""

    name: str
    first_month: str
    last_month: str

    @classmethod
    def of_month(cls, month: str) -> "Period":
        return cls(month, month, month)

    @property
    def is_month(self) -> bool:
        return self.first_month == self.last_month


def parse_period(text: str | None, year_start_month: int, this_month: str) -> Period:
    """A month, a calendar quarter, a pledge year or a range. Without a text, last month."""
    if text is None:
        return Period.of_month(add_months(this_month, -1))
    text = text.strip()
    if found := re.fullmatch(r"(\d{4})-?[Qq]([1-4])", text, re.ASCII):
        first = parse_month(f"{found[1]}-{int(found[2]) * 3 - 2}")
        return Period(f"{found[1]}-Q{found[2]}", first, add_months(first, 2))
    if re.fullmatch(r"(19[7-9]|20\d)\d", text, re.ASCII):
        first = parse_month(f"{text}-{year_start_month}")
        return Period(text, first, add_months(first, 11))
    if found := re.fullmatch(r"(\d{4}-\d\d?)(?:(?:\.\.|:)(\d{4}-\d\d?))?", text, re.ASCII):
        first, last = parse_month(found[1]), parse_month(found[2] or found[1])
        if last < first:
            raise UsageError(f"{text} ends before it starts. Write {last}..{first}.")
        return Period(first if first == last else f"{first}_{last}", first, last)
    raise UsageError(
        f"{text!r} is not a period. Write a month (2026-03), a quarter (2026-Q1), "
        "a pledge year (2026) or a range of months (2026-01..2026-06)."
    )

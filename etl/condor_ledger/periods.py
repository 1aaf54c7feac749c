"""Calendar months, written 2026-03 as in the views."""

import re
from datetime import UTC, date, datetime

from condor_ledger.errors import UsageError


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


def this_month() -> str:
    return f"{datetime.now(UTC):%Y-%m}"

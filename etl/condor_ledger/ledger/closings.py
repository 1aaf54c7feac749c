"""Closed months: the entries that froze them, and the names of their attachments."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any

from condor_ledger.ledger.entries import Entry
from condor_ledger.periods import add_months

JOB_LINES = "jobs.parquet"
ADJUSTMENT_LINES = "adjustments.parquet"


def closings_in(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind == "close"]


def days_of(closings: Iterable[Entry]) -> set[date]:
    return {date.fromisoformat(day) for entry in closings for day in entry.details["days"]}


def _next_open_month(month: str, closed: set[str]) -> str:
    while month in closed:
        month = add_months(month, 1)
    return month


def closing_rows(closings: list[Entry], measures: list[str]) -> list[dict[str, Any]]:
    """A measure that came after a month was closed is None for that month."""
    closed = {entry.subject for entry in closings}
    return [
        {name: entry.details["totals"].get(name) for name in ("jobs", *measures)}
        | {"month": entry.subject, "note": entry.note}
        | {"closed_at": datetime.fromtimestamp(entry.entered_date, UTC).replace(tzinfo=None)}
        | {"next_open_month": _next_open_month(entry.subject, closed)}
        for entry in closings
    ]

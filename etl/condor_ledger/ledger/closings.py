"""Closed months: the entries that froze them, and the names of their attachments."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any

from condor_ledger.calendars import Calendar
from condor_ledger.ledger.entries import Entry
from condor_ledger.periods import add_months

JOB_LINES = "jobs.parquet"
ADJUSTMENT_LINES = "adjustments.parquet"
# For each stored table that closings add to, the model whose rows they freeze.
BILLING_TABLES = {
    "closed_members": "member_months",
    "closed_charge_lines": "charges_to_freeze",
    "booked_corrections": "corrections_to_freeze",
    "booked_accounts": "accounts_to_freeze",
}


def closings_in(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind == "close"]


def calendar_of(zone: str, closings: Iterable[Entry]) -> Calendar:
    return Calendar.of(zone, {e.subject: e.details.get("timezone", "UTC") for e in closings})


def days_of(closings: Iterable[Entry]) -> set[date]:
    return {date.fromisoformat(day) for entry in closings for day in entry.details["days"]}


def closing_rows(closings: list[Entry], measures: list[str]) -> list[dict[str, Any]]:
    """A measure that came after a month was closed is None for that month."""
    # A month that was skipped may never be closed, so changes go past it.
    latest = max((entry.subject for entry in closings), default="")
    return [
        {name: entry.details["totals"].get(name) for name in ("jobs", *measures)}
        | {"month": entry.subject, "note": entry.note}
        | {"closed_at": datetime.fromtimestamp(entry.entered_date, UTC).replace(tzinfo=None)}
        | {"next_open_month": add_months(latest, 1)}
        for entry in closings
    ]

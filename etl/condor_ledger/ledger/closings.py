"""Closed months: the lines that each closing froze, and the tables that the views show of them."""

from collections.abc import Iterable
from datetime import UTC, date, datetime

import pyarrow as pa

from condor_ledger.ledger.entries import Entry
from condor_ledger.periods import add_months
from condor_ledger.resources import sql_text
from condor_ledger.storage import database
from condor_ledger.storage.parquet import encode

JOB_LINES = "jobs.parquet"
ADJUSTMENT_LINES = "adjustments.parquet"
HOURS = [
    "core_hours",
    "cpu_hours",
    "gpu_hours",
    "hepspec_hours",
    "unscaled_core_hours",
    "useful_core_hours",
    "wasted_core_hours",
]
_CLOSINGS = pa.schema(
    {"month": pa.string(), "closed_at": pa.timestamp("us"), "note": pa.string()}
    | {"next_open_month": pa.string(), "jobs": pa.int64()}
    | dict.fromkeys(HOURS, pa.float64())
)


def closings_in(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind == "close"]


def days_of(closings: Iterable[Entry]) -> set[date]:
    return {date.fromisoformat(day) for entry in closings for day in entry.details["days"]}


def freeze(views: database.Connection, month: str) -> tuple[dict[str, object], dict[str, bytes]]:
    """The details and attachments of a closing: the month's jobs, and the adjustments it reports."""
    lines = f"{sql_text('build/book_lines')} where month = $month"
    tables = {
        JOB_LINES: f"{lines} order by ended_at, global_job_id",
        ADJUSTMENT_LINES: """select * exclude (is_booked) from adjustments
                             where reported_in = $month and not is_booked order by all""",
    }
    chosen = {"month": month}
    days = " union ".join(
        f"select distinct ended_at::date::text from ({q})" for q in tables.values()
    )
    sums = ", ".join(f"coalesce(fsum({name}), 0) as {name}" for name in HOURS)
    details: dict[str, object] = {
        "days": sorted(database.column(views, days, chosen)),
        "totals": database.rows(views, f"select count(*) as jobs, {sums} from ({lines})", chosen)[
            0
        ],
    }
    return details, {
        name: bytes(encode(database.table(views, q, chosen))) for name, q in tables.items()
    }


def _next_open_month(month: str, closed: set[str]) -> str:
    while month in closed:
        month = add_months(month, 1)
    return month


def closings_table(closings: list[Entry]) -> pa.Table:
    closed = {entry.subject for entry in closings}
    rows = [
        entry.details["totals"]
        | {"month": entry.subject, "note": entry.note}
        | {"closed_at": datetime.fromtimestamp(entry.entered_date, UTC).replace(tzinfo=None)}
        | {"next_open_month": _next_open_month(entry.subject, closed)}
        for entry in closings
    ]
    return pa.Table.from_pylist(rows, _CLOSINGS)

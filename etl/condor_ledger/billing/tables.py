"""A statement's tables. Each function gives None where there is no data."""

from collections import defaultdict
from decimal import Decimal
from typing import Any

from condor_ledger.billing.figures import Balance, Line, MemberUsage, Statement
from condor_ledger.periods import day_title, month_title
from condor_ledger.reports.numerals import share
from condor_ledger.reports.tables import Column, Table, summed, table_of, total_of

RESOURCE_NAMES = {
    "core_hours": "Core-hours",
    "gpu_hours": "GPU-hours",
    "hepspec_hours": "HEPSPEC-hours",
    "memory_gib_hours": "Memory GiB-hours",
}


def _in_currency(header: str, statement: Statement) -> str:
    currency = statement.occasion.currency
    return f"{header} ({currency})" if currency else header


def unit_name(balance: Balance, currency: str) -> str:
    return RESOURCE_NAMES.get(balance.unit) or currency or "Money"


def _item(line: Line) -> str:
    resource = RESOURCE_NAMES.get(line.resource or "")
    words = f"{line.name} ({resource})" if line.name and resource else line.name or resource or ""
    return words + " *" * line.is_estimated + " \u2020" * line.is_disputed


def _of_one_line(name: str) -> Any:
    """Quantities and rates of different resources have no total."""
    return lambda line: None if isinstance(line, list) else getattr(line, name)


def _line_table(title: str, statement: Statement, kind: str) -> Table | None:
    lines = statement.lines_of(kind)
    has_months = kind == "correction" or not statement.occasion.period.is_month

    def amount(row: Line | list[Line]) -> Decimal | None:
        return statement.amount(kind) if isinstance(row, list) else row.amount

    is_priced = kind != "unpriced"
    columns = [
        Column("Month", "text", lambda line: month_title(line.month)) if has_months else None,
        Column("User", "text", lambda line: line.owner or "Unknown" * bool(line.core_hours)),
        Column("Resource", "text", _item),
        Column("Cause", "text", lambda line: line.cause) if kind != "charge" else None,
        Column("Quantity", "quantity", _of_one_line("quantity")),
        Column(_in_currency("Rate", statement), "rate", _of_one_line("rate"))
        if is_priced
        else None,
        Column(_in_currency("Amount", statement), "money", amount)
        if is_priced
        else Column("On core-hours", "quantity", _of_one_line("core_hours")),
    ]
    return table_of(title, columns, lines, lines if is_priced else None)


def charges(statement: Statement) -> Table | None:
    return _line_table("Charges", statement, "charge")


def corrections(statement: Statement) -> Table | None:
    return _line_table("Corrections", statement, "correction")


def unpriced(statement: Statement) -> Table | None:
    return _line_table("Not priced", statement, "unpriced")


def accounts(statement: Statement) -> Table | None:
    rows = statement.postings
    has_months = len({row.month for row in rows}) > 1 or statement.lines_of("correction")
    columns = [
        Column("Account", "text", lambda row: row.account or "None is named"),
        Column("For", "text", lambda row: month_title(row.month)) if has_months else None,
        Column(
            _in_currency("Amount", statement),
            "money",
            lambda row: sum(each.amount for each in rows) if row is rows else row.amount,
        ),
    ]
    return table_of("Accounts", columns, rows, rows) if any(row.account for row in rows) else None


def members(statement: Statement) -> Table | None:
    rows = statement.members
    amounts: dict[str | None, Decimal] = defaultdict(Decimal)
    for line in (line for line in statement.lines_of("charge") if line.core_hours is not None):
        amounts[line.owner] += line.amount or 0
    priced = {line.resource for line in statement.lines} | {
        each.unit for each in statement.balances
    }

    def listed(row: MemberUsage | list[MemberUsage]) -> list[MemberUsage]:
        return row if isinstance(row, list) else [row]

    def where(is_wanted: object, name: str) -> Column | None:
        return summed(RESOURCE_NAMES[name], name) if is_wanted else None

    whole = total_of(rows, "core_hours")
    columns = [
        Column("User", "text", lambda row: row.owner or "Unknown"),
        Column(
            "Share of core-hours",
            "percent",
            lambda row: share(total_of(row, "core_hours"), whole),
            "largest",
        ),
        where(True, "core_hours"),
        where(total_of(rows, "gpu_hours"), "gpu_hours"),
        *(where(name in priced, name) for name in ("hepspec_hours", "memory_gib_hours")),
        Column(
            "CPU efficiency",
            "percent",
            lambda row: share(total_of(row, "cpu_hours"), total_of(row, "timed_core_hours")),
        ),
        summed("Jobs", "jobs", "count"),
        Column(
            _in_currency("Usage charged", statement),
            "money",
            lambda row: sum((amounts[each.owner] for each in listed(row)), Decimal("0.00")),
        )
        if amounts
        else None,
    ]
    return table_of("Members", columns, rows, rows)


def usage_changes(statement: Statement) -> Table | None:
    rows = statement.usage_changes
    columns = [
        Column("Closed month", "text", lambda row: month_title(row.month)),
        Column("Cause", "text", lambda row: row.cause),
        summed("Jobs", "jobs", "change"),
        summed("Core-hours", "core_hours", "change"),
        summed("GPU-hours", "gpu_hours", "change") if any(row.gpu_hours for row in rows) else None,
    ]
    return table_of("Changes in usage", columns, rows, rows)


def validity(balance: Balance) -> str:
    since, until = (day and day_title(day) for day in (balance.valid_from, balance.valid_to))
    if since and until:
        return f"{since} to {until}"
    return f"from {since}" if since else f"until {until}" if until else "without dates"


def allocations(statement: Statement) -> Table | None:
    def title(balance: Balance) -> str:
        parts = [balance.name, validity(balance), balance.host and f"on {balance.host}"]
        text = ", ".join(filter(None, parts))
        return text[0].upper() + text[1:]

    columns = [
        Column("Allocation", "text", title),
        Column("Unit", "text", lambda b: unit_name(b, statement.occasion.currency)),
        Column("Share used", "percent", lambda b: float(b.used / b.granted), "whole"),
        Column("Granted", "quantity", lambda b: b.granted),
        Column("Used", "quantity", lambda b: b.used),
        Column("Left", "quantity", lambda b: b.remaining),
        Column("Used after its end", "quantity", lambda b: b.used_after_end)
        if any(b.used_after_end for b in statement.balances)
        else None,
    ]
    return table_of("Allocations", columns, statement.balances)

"""The finance office's files: the journal, and the sums by cost centre or account."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from io import BytesIO
from math import fsum
from typing import NamedTuple

from condor_ledger.billing.figures import Posting, Statement
from condor_ledger.periods import Period, last_day, month_title
from condor_ledger.reports.render import csv_bytes
from condor_ledger.reports.tables import Column, Kind, Table
from condor_ledger.reports.workbook import Book

_NO_PROJECT = "(no project)"


class JournalLine(NamedTuple):
    posting_date: date
    reference: str
    account: str
    debit: Decimal | None
    credit: Decimal | None
    currency: str
    description: str
    project: str | None
    statement: str
    status: str


def _journal(statements: Sequence[Statement]) -> Iterator[JournalLine]:
    """Two lines for each posting. A refund swaps the sides, so that no amount is negative."""
    for each in statements:
        occasion, project = each.occasion, each.project or _NO_PROJECT
        for position, posting in enumerate(each.postings, start=1):
            what = (
                "Computing" if posting.month == posting.reported_in else "Correction of computing"
            )
            accounts = [posting.account or project, occasion.revenue_account]
            for side, account in zip(
                "DC", accounts[:: 1 if posting.amount > 0 else -1], strict=True
            ):
                yield JournalLine(
                    last_day(posting.reported_in),
                    f"{each.number}-{position}{side}",
                    account,
                    abs(posting.amount) if side == "D" else None,
                    abs(posting.amount) if side == "C" else None,
                    occasion.currency,
                    f"{what}, {project}, {month_title(posting.month)}",
                    each.project,
                    each.number,
                    # Each month's own journal has these lines too, under other references.
                    occasion.status if occasion.period.is_month else "summary",
                )


def _workbook(period: Period, lines: list[JournalLine]) -> bytes:
    kinds: dict[str, Kind] = {"posting_date": "day", "debit": "money", "credit": "money"}
    columns = [Column(name, kinds.get(name, "text"), str) for name in JournalLine._fields]
    book = Book(sink := BytesIO())
    book.book.set_properties({"created": datetime.combine(last_day(period.last_month), time())})
    book.add_table(Table("Journal", columns, [list(line) for line in lines], None))
    book.book.close()
    return sink.getvalue()


def _cost_centres_csv(statements: Sequence[Statement]) -> bytes:
    """One row for each cost centre or account. A project without one has its own, as has usage of none.

    Hours stay with a project's cost centre, and its money goes to the accounts that pay.
    """
    rows: dict[tuple[bool, str], list[tuple[Statement, str | None]]] = defaultdict(list)
    for each in statements:
        for account in dict.fromkeys(
            [each.details.cost_centre, *(p.account for p in each.postings)]
        ):
            rows[not account, account or each.project or ""].append((each, account))

    def row(group: list[tuple[Statement, str | None]]) -> list[object]:
        occasion, account = group[0][0].occasion, group[0][1]
        at_home = [each for each, _ in group if each.details.cost_centre == account]
        postings: list[Posting] = [
            p for each, _ in group for p in each.postings if p.account == account
        ]
        departments = dict.fromkeys(filter(None, (each.details.department for each, _ in group)))
        hours = (
            fsum(getattr(member, name) for each in at_home for member in each.members)
            for name in ("core_hours", "gpu_hours")
        )
        total = sum((p.amount for p in postings), Decimal("0.00"))
        charges = sum((p.amount for p in postings if p.month == p.reported_in), Decimal("0.00"))
        return [
            *(occasion.period.name, occasion.status, account, "; ".join(departments)),
            "; ".join(each.project or _NO_PROJECT for each, _ in group),
            *(round(each, 6) for each in hours),
            *([charges, total - charges, total] if occasion.is_billed else [None] * 3),
            occasion.currency,
            sum(len(each.lines_of("unpriced")) for each in at_home),
        ]

    header = [
        "period",
        "status",
        "cost_centre",
        "department",
        "projects",
        "core_hours",
        "gpu_hours",
    ]
    header += ["charges", "corrections", "amount", "currency", "unpriced_lines"]
    return csv_bytes(header, (row(group) for _, group in sorted(rows.items())))


def finance_files(
    period: Period, statements: Sequence[Statement], *, is_billed: bool
) -> dict[str, bytes]:
    files = {f"cost-centres-{period.name}.csv": _cost_centres_csv(statements)}
    if is_billed:
        lines = list(_journal(statements))
        files[f"journal-{period.name}.csv"] = csv_bytes(JournalLine._fields, lines)
        files[f"journal-{period.name}.xlsx"] = _workbook(period, lines)
    return files

"""Turns a statement into its PDF, workbook and CSV."""

from datetime import datetime, time
from decimal import Decimal
from io import BytesIO
from math import fsum
from typing import NamedTuple

from condor_ledger.billing import tables, wording
from condor_ledger.billing.figures import Balance, Statement
from condor_ledger.periods import last_day, months_between
from condor_ledger.reports import chart, document
from condor_ledger.reports.document import Block
from condor_ledger.reports.logo import Logo
from condor_ledger.reports.numerals import amount, money, percent, roughly
from condor_ledger.reports.pages import pdf_of
from condor_ledger.reports.render import csv_bytes
from condor_ledger.reports.tables import Table
from condor_ledger.reports.workbook import Book
from condor_ledger.text import counted

_MOST_MONTHS = 24


class _Part(NamedTuple):
    title: str
    introduction: str
    table: Table | None


def _parts(statement: Statement) -> list[_Part]:
    late = "These changes came after those months were closed."
    parts = [
        _Part("Charges", wording.marks(statement), tables.charges(statement)),
        _Part("Corrections", late, tables.corrections(statement)),
        _Part("Who pays", "", tables.accounts(statement)),
        _Part("Usage that is not priced", "", tables.unpriced(statement)),
        _Part("Usage by member", "", tables.members(statement)),
        _Part("Changes in earlier usage", late, tables.usage_changes(statement)),
        _Part("Allocations", "", tables.allocations(statement)),
    ]
    return [part for part in parts if part.table]


def _burn_down(balance: Balance, statement: Statement) -> chart.Trend:
    last = f"{balance.as_of:%Y-%m}"
    first = f"{balance.days[0].day:%Y-%m}" if balance.days else last
    first = f"{balance.valid_from:%Y-%m}" if balance.valid_from else first
    months = months_between(min(max(first, "1970-01"), last), last)[-_MOST_MONTHS:]
    used = [
        next(
            (each.used for each in reversed(balance.days) if each.day <= last_day(name)), Decimal(0)
        )
        for name in months
    ]
    series = [chart.Series("Left", chart.BLUE, [max(float(balance.granted - u), 0) for u in used])]
    if (since := balance.valid_from) and (until := balance.valid_to):
        days_left = [max((until - min(last_day(name), balance.as_of)).days, 0) for name in months]
        even: list[float | None] = [
            float(balance.granted) * n / ((until - since).days + 1) for n in days_left
        ]
        series.append(chart.Series("Left at an even pace", chart.ORANGE, even, is_line=True))
    unit = tables.unit_name(balance, statement.occasion.currency)
    title = ": ".join(filter(None, [balance.name, f"{unit} left at the end of each month"]))
    return chart.Trend(title, unit, months, series)


def _headlines(statement: Statement) -> Block:
    members, currency = statement.members, statement.occasion.currency
    core_hours, gpu_hours = (
        fsum(getattr(m, n) for m in members) for n in ("core_hours", "gpu_hours")
    )
    tiles = [
        (roughly(core_hours), "core-hours", f"for {counted(sum(m.jobs for m in members), 'job')}")
    ]
    if statement.occasion.is_billed:
        corrected = "with corrections" if statement.lines_of("correction") else "for this period"
        tiles.insert(0, (money(statement.amount()), f"{currency} in total".strip(), corrected))
    for first in statement.balances[:1]:
        # What has expired is not left, and an allocation for some hosts is no help on the others.
        latest = max(b.as_of for b in statement.balances if b.unit == first.unit)
        valid = [b for b in statement.balances if b.unit == first.unit and b.as_of == latest]
        alike = [b for b in valid if b.host is None] or valid
        left = max(float(sum(b.remaining for b in alike) / sum(b.granted for b in alike)), 0)
        unit = wording.unit_words(first, currency)
        tiles.append((percent(left), f"of the granted {unit}", "is left"))
    if gpu_hours:
        tiles.append((roughly(gpu_hours), "GPU-hours", "on graphics processors"))
    if timed := fsum(m.timed_core_hours for m in members):
        busy = fsum(m.cpu_hours for m in members) / timed
        tiles.append((percent(busy), "CPU efficiency", "time that cores were busy"))
    tiles.append(
        (amount(len(members)), "user" + "s" * (len(members) != 1), "with a job that ended")
    )
    return document.tiles(*tiles[:4])


def _pdf(statement: Statement, logo: Logo | None) -> bytes:
    hints = wording.hints(statement)
    terms = [{"label": label, "text": text} for label, text in wording.method(statement)]
    sections = [
        *(
            document.section(p.title, p.introduction, document.table(p.table))
            for p in _parts(statement)
        ),
        *(document.trend_chart(_burn_down(balance, statement)) for balance in statement.balances),
        document.section(
            "Getting more for it", "", {"kind": "list", "lines": hints} if hints else None
        ),
        document.section("Method", "", {"kind": "terms", "terms": terms}),
    ]
    page = {
        "site": statement.occasion.site,
        "heading": wording.heading(statement),
        "period": wording.period_title(statement),
        "coverage": wording.addressee(statement),
        "dateline": wording.dateline(statement),
        "notices": [notice._asdict() for notice in wording.notices(statement)],
        "headlines": _headlines(statement),
        "summary": wording.summary(statement),
        "glossary": "A core-hour is one processor core reserved for one hour.",
        "front": list(filter(None, sections)),
        "details": [],
    }
    return pdf_of(document.made_printable(page), logo, statement.occasion.paper)


def _workbook(statement: Statement) -> bytes:
    book = Book(sink := BytesIO())
    title = f"{wording.heading(statement)}, {wording.period_title(statement)}"
    dated = datetime.combine(last_day(statement.occasion.period.last_month), time())
    book.book.set_properties({"title": title, "created": dated})
    sheet = book.add_text_sheet("Summary", title)
    lines = [statement.occasion.site, wording.addressee(statement), wording.dateline(statement)]
    row = book.add_paragraphs(sheet, 1, list(filter(None, lines)))
    notices = [f"{notice.label}. {notice.text}" for notice in wording.notices(statement)]
    row = book.add_paragraphs(sheet, row, notices, bold=True, font_color=chart.ORANGE)
    row = book.add_paragraphs(sheet, row, wording.summary(statement)) + 1
    if statement.occasion.is_billed:
        for label, kinds in (
            ("Charges", ["charge"]),
            ("Corrections", ["correction"]),
            ("Total", []),
        ):
            book.add_figure(
                sheet, row, label, statement.amount(*kinds), "money", statement.occasion.currency
            )
            row += 1
    method = [f"{label}. {text}" for label, text in wording.method(statement)]
    row = book.add_paragraphs(sheet, row + 1, [*wording.hints(statement), *method])
    for part in _parts(statement):
        if part.table:
            book.add_table(part.table)
    for balance in statement.balances[:1]:
        sheet.insert_chart(row + 1, 0, book.trend_chart(_burn_down(balance, statement)))
    book.book.close()
    return sink.getvalue()


def _plain(value: Decimal | None) -> Decimal | None:
    """Without the zeros that its type adds."""
    return None if value is None else Decimal(f"{value.normalize():f}")


def _csv(statement: Statement) -> bytes:
    """One row for each line, and none for a total. Without rates the lines are each user's usage."""
    occasion = statement.occasion
    names = ["kind", "month", "owner", "resource", "quantity", "rate", "amount", "cause"]
    rows = [
        [*(getattr(line, n) for n in names[:5]), _plain(line.rate), line.amount, line.cause]
        for line in statement.lines
    ]
    marks = [[line.name, line.is_estimated, line.is_disputed] for line in statement.lines]
    if not occasion.is_billed:
        rows = [
            ["usage", None, member.owner, name, getattr(member, name), None, None, None]
            for member in statement.members
            for name in tables.RESOURCE_NAMES
            if getattr(member, name)
        ] + [
            [
                "correction",
                change.month,
                None,
                name,
                getattr(change, name),
                None,
                None,
                change.cause,
            ]
            for change in statement.usage_changes
            for name in ("core_hours", "gpu_hours")
            if getattr(change, name)
        ]
    shared = [occasion.period.name, occasion.status, statement.project]
    header = [
        "period",
        "status",
        "project",
        *names,
        "currency",
        "name",
        "is_estimated",
        "is_disputed",
    ]
    if not occasion.is_billed:
        marks = [[None, None, None] for _ in rows]
    lines = zip(rows, marks, strict=True)
    return csv_bytes(header, ([*shared, *row, occasion.currency, *end] for row, end in lines))


def files_of(statement: Statement, logo: Logo | None) -> dict[str, bytes]:
    """By their paths in the folder of all statements."""
    stem = f"{statement.folder}/{statement.folder}-{statement.occasion.period.name}"
    return {
        f"{stem}.pdf": _pdf(statement, logo),
        f"{stem}.xlsx": _workbook(statement),
        f"{stem}.csv": _csv(statement),
    }

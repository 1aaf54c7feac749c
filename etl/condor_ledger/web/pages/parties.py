"""The page of one VO, project, user or host."""

from werkzeug.exceptions import BadRequest

from condor_ledger.billing.figures import Advice
from condor_ledger.billing.wording import advice_text
from condor_ledger.periods import last_day, month_title, months_between
from condor_ledger.reports.numerals import amount
from condor_ledger.web.charts import burn_down_charts
from condor_ledger.web.choice import Choice
from condor_ledger.web.links import link, noun_of, party_title, title_of
from condor_ledger.web.page import Block, Listing, Page, span_of, state_of, total_tiles
from condor_ledger.web.pages import progress
from condor_ledger.web.pages.site import failing_hosts
from condor_ledger.web.pages.usage import queues, usage_blocks
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import TOTALS, Table

_PARTS = {"vo": "user", "project": "user", "user": "project", "host": "vo"}
_MOST_STATEMENTS, _MOST_ADVICE = 12, 10


def _statement_links(project: str, month: str) -> list[tuple[str, str]]:
    return [
        (kind.upper(), link("statement", project=project, period=month, format=kind))
        for kind in ("pdf", "xlsx", "csv")
    ]


def _statements(reading: Reading, choice: Choice) -> Listing:
    """Only those that can be made now."""
    books, project = reading.books, str(choice.project)
    if not reading.viewer.may_have_statement(project):
        return Listing("Statements", [])
    rows = reading.rows("statement_months", choice)
    drafts = {row["month"] for row in rows if row["project"] == project and not row["is_refused"]}
    first, last = (f"{min(day, books.last_day):%Y-%m}" for day in choice.days)
    lines = []
    for month in months_between(first, last)[::-1][:_MOST_STATEMENTS]:
        frozen = books.frozen_projects(month)
        if frozen is not None:
            # It may have been closed under other names.
            for name in sorted(n for n in frozen if n and books.project_of(n) == project):
                text = "closed" if name == project else f"closed as {name}"
                lines.append((month_title(month), text, _statement_links(name, month)))
        elif month in drafts:
            is_ready = books.can_draft_statements
            text = (
                "draft" if is_ready else "A table was edited, so the draft waits for the next run."
            )
            lines.append((month_title(month), text, _statement_links(project, month) * is_ready))
    return Listing("Statements", lines, is_half=True)


def _charges(reading: Reading, choice: Choice) -> Table:
    currency, (_, last) = reading.books.config.billing.currency, choice.days
    # No job has ended after the books' last day, so a month that runs up to it is whole.
    whole = (
        choice.changed(last=last_day(f"{last:%Y-%m}")) if last >= reading.books.last_day else choice
    )
    if choice.days[0] <= reading.books.first_day:
        whole = whole.changed(first=choice.days[0].replace(day=1))
    note = "Free hours, credits and fees belong to a whole project and month, and show only there."
    return Table(
        reading, "project_charges", f"Charges in {currency}" if currency else "Charges", whole, note
    )


def _advice(reading: Reading, recent: Choice) -> Listing:
    rows = [row for row in reading.rows("request_advice", recent) if row["owner"]]
    rows.sort(key=lambda row: -row["jobs"])
    lines = [
        (title_of(row["resource"]), advice_text(Advice.model_validate(row)), []) for row in rows
    ]  # type: ignore[var-annotated]
    return Listing("What to ask for", lines[:_MOST_ADVICE], span_of(recent))


def _host_blocks(reading: Reading, choice: Choice) -> list[Block]:
    (total,) = reading.rows("usage_total", choice)
    lines: list[tuple[str, str, list[tuple[str, str]]]] = []
    if hours := total["unscaled_core_hours"]:
        text = f"{amount(hours)} core-hours of its jobs have none. Add the host to the host table."
        lines += [("No score", text, [])] * bool(reading.books.manifest.totals().hepspec_hours)
    failing = failing_hosts(reading, choice)
    failing.title, failing.if_empty = "It fails more jobs than chance would", ""
    return [
        Listing("To look at", lines),
        failing,
        Table(reading, "host_capacity", "Hardware", choice),
    ]


def _own_blocks(reading: Reading, choice: Choice, recent: Choice, kind: str) -> list[Block]:
    if kind == "host":
        return _host_blocks(reading, choice)
    if kind == "vo":
        return [progress.pledges(reading, choice.vo), queues(reading, choice)]
    if kind == "user":
        return [_advice(reading, recent), _charges(reading, choice), queues(reading, choice)]
    currency = reading.books.config.billing.currency or ""
    return [
        progress.pledges(reading, choice.project),
        progress.allocations(reading, choice),
        *burn_down_charts(reading.rows("burn_down", choice), currency),
        _charges(reading, choice),
        Table(
            reading,
            "project_accounts",
            "Who pays",
            choice,
            "For whole months.",
            shown_rows=9,
            is_half=True,
        ),
        _statements(reading, choice),
        _advice(reading, recent),
        queues(reading, choice),
    ]


def party(kind: str, reading: Reading, choice: Choice, *, has_own_days: bool) -> Page:
    """Its details are read from the jobs, so they cover only the last days unless others are chosen."""
    if not (name := getattr(choice, kind)):
        raise BadRequest(f"Name the {kind} in the address, as {kind}=NAME.")
    recent = choice if has_own_days else choice.recent()
    choice = (
        recent.changed(step="day") if kind == "host" and not has_own_days else choice
    ).changed(by=_PARTS[kind])
    (usage, _), days = usage_blocks(reading, choice), span_of(recent)
    details = [
        Table(reading, model, title, recent, days, linked=linked, is_half=True)
        for model, title, linked in (
            ("job_efficiency_by_size", "Efficiency", {}),
            ("job_waits", "Waits", {}),
            ("job_waste", "Waste", TOTALS),
            ("job_holds", "Holds", TOTALS),
            ("job_gpus", "GPUs", {}),
        )
    ]
    viewer, title = reading.viewer, f"{title_of(kind)} {party_title(kind, name)}"
    is_whole = (
        viewer.sees_all_of(vo=choice.vo, project=choice.project) or choice.user == viewer.account
    )
    return Page(
        title if is_whole else f"Your part of the {noun_of(kind)} {party_title(kind, name)}",
        span_of(choice),
        [*usage[:1], *_own_blocks(reading, choice, recent, kind), *details, *usage[1:]],
        state_of(reading, choice),
        total_tiles(reading, choice),
        ("from", "to", "measure", "step"),
        choice,
    )

"""The overview, usage in any cut, and the page of one VO, project, user or host."""

from werkzeug.exceptions import BadRequest

from condor_ledger.periods import add_months, first_day, month_title
from condor_ledger.web.charts import burn_down_charts, usage_chart
from condor_ledger.web.choice import DIMENSIONS, Choice
from condor_ledger.web.links import link, text_of, title_of
from condor_ledger.web.page import Block, Listing, Page, Tile, span_of, state_of, total_tiles
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import Table

_NO_JOBS = "No job that you may see ended on these days. Choose other days, or fewer filters."
_PARTS = {"vo": "user", "project": "user", "user": "project", "host": "vo"}


def _periods(reading: Reading, choice: Choice) -> Table:
    title = f"By {choice.step}"
    return Table(reading, "usage_by_period", title, choice, shown_rows=62)


def _usage_blocks(reading: Reading, choice: Choice) -> list[Block]:
    by_period, by = _periods(reading, choice), title_of(choice.by)
    note = "A job counts under the host of its last run." * (choice.by in ("hardware", "host"))
    title = f"By {by if by.isupper() else by.lower()}"
    by_party = Table(reading, "usage_by_party", title, choice, note, _NO_JOBS)
    if not by_party.rows:
        return [by_party]
    return [usage_chart(reading, choice, by_period.rows), by_party, by_period]


def _main_party(reading: Reading, choice: Choice) -> str:
    options = reading.rows("filter_options", choice)
    return "vo" if any(row["dimension"] == "vo" for row in options) else "project"


def _pledges(reading: Reading, choice: Choice) -> Table:
    year = reading.books.pledge_year
    since = choice.changed(first=first_day(year.first_month), last=reading.books.last_day)
    note = f"The pledge year, since {month_title(year.first_month)}. Only work on site counts."
    return Table(reading, "pledge_progress", "Pledges", since, note)


def _allocations(reading: Reading, choice: Choice) -> Table:
    whole = choice.changed(first=reading.books.first_day, last=reading.books.last_day)
    return Table(reading, "allocation_progress", "Allocations", whole)


def _health(reading: Reading, choice: Choice) -> list[Tile]:
    if not reading.may_read("last_run", choice):
        return []
    (run,) = reading.rows("last_run", choice)
    verdict = f"{run['problems']} to look at" if run["problems"] else "All is well"
    when = f"Last run {text_of('', run['read_at'])} UTC" if run["read_at"] else "No run yet"
    return [Tile(when, verdict, link("books"), bool(run["problems"]))]


def overview(reading: Reading, choice: Choice) -> Page:
    choice = choice.changed(by=_main_party(reading, choice))
    usage = _usage_blocks(reading, choice)
    running = "As each queue was last read. This work is provisional, and is in no total above."
    blocks = [
        Table(reading, "findings", "To look at", choice, leads_to_jobs=False, shown_rows=8),
        usage[0],
        _pledges(reading, choice),
        _allocations(reading, choice),
        Table(reading, "running_work", "In the queues", choice.changed(queued=True), running),
        *usage[1:2],
    ]
    tiles = _health(reading, choice) + total_tiles(reading, choice)
    return Page("Overview", span_of(choice), blocks, state_of(reading, choice), tiles)


def usage(reading: Reading, choice: Choice) -> Page:
    if choice.against == "pledge":
        choice = choice.changed(measure="hepspec_hours")
    form = ("from", "to", "measure", "step", "by", "top", "against", "cumulative", *DIMENSIONS)
    state, tiles = state_of(reading, choice), total_tiles(reading, choice)
    return Page(
        "Usage", span_of(choice), _usage_blocks(reading, choice), state, tiles, form, choice
    )


def _statements(reading: Reading, project: str) -> Listing:
    books = reading.books
    latest = [add_months(f"{books.last_day:%Y-%m}", -n) for n in range(6)]
    months = [m for m in latest if m >= f"{books.first_day:%Y-%m}"]
    lines = [
        (
            month_title(month),
            "",
            [
                (kind.upper(), link("statement", project=project, period=month, format=kind))
                for kind in ("pdf", "xlsx", "csv")
            ],
        )
        for month in months * reading.viewer.may_have_statement(project)
    ]
    return Listing("Statements", lines)


def _own_blocks(reading: Reading, choice: Choice, kind: str) -> list[Block]:
    if kind == "project":
        currency = reading.books.config.billing.currency
        return [
            _pledges(reading, choice),
            _allocations(reading, choice),
            *burn_down_charts(reading.rows("burn_down", choice)),
            Table(
                reading,
                "project_charges",
                f"Charges in {currency}" if currency else "Charges",
                choice,
            ),
            _statements(reading, str(choice.project)),
        ]
    if kind == "host":
        return [Table(reading, "host_capacity", "Hardware", choice, leads_to_jobs=False)]
    return [_pledges(reading, choice)] * (kind == "vo")


def party(kind: str, reading: Reading, choice: Choice, *, has_own_days: bool) -> Page:
    """Its details are read from the jobs, so they cover only the last days unless others are chosen."""
    if not (name := getattr(choice, kind)):
        raise BadRequest(f"Name the {kind} in the address, as {kind}=NAME.")
    recent = choice if has_own_days else choice.recent()
    choice = (
        recent.changed(step="day") if kind == "host" and not has_own_days else choice
    ).changed(by=_PARTS[kind])
    usage, days = _usage_blocks(reading, choice), span_of(recent)
    details = [
        Table(reading, model, title, recent, days, is_half=True)
        for model, title in (
            ("job_efficiency_by_size", "Efficiency"),
            ("job_waits", "Waits"),
            ("job_waste", "Waste"),
            ("job_holds", "Holds"),
        )
    ]
    return Page(
        f"{title_of(kind)} {name}",
        span_of(choice),
        [*usage[:1], *_own_blocks(reading, choice, kind), *details, *usage[1:]],
        state_of(reading, choice),
        total_tiles(reading, choice),
        ("from", "to", "measure", "step"),
        choice,
    )

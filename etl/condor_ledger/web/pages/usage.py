"""The overview, and usage in any cut."""

from math import fsum

from condor_ledger.periods import first_day, month_title
from condor_ledger.reports.numerals import percent
from condor_ledger.sqlmodels.session import Row
from condor_ledger.web.charts import usage_chart
from condor_ledger.web.choice import ANY_PLEDGE, DIMENSIONS, Choice, a_year_before
from condor_ledger.web.links import link, noun_of, text_of, title_of
from condor_ledger.web.names import known_names, visible_pledges
from condor_ledger.web.page import Block, Page, Tile, span_of, state_of, total_tiles
from condor_ledger.web.pages import progress
from condor_ledger.web.pages.site import findings
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import TOTALS, Cell, Table

_NO_JOBS = "No job that you may see ended on these days. Choose other days, or fewer filters."
_OF_QUEUES = {
    f"{status}_jobs": {"status": status} for status in ("running", "suspended", "idle", "held")
}
_OF_QUEUES |= {
    "running_cores": {"status": "running"},
    "running_gpus": {"status": "running"},
    "core_hours_so_far": {},
}


def _against_last_year(reading: Reading, table: Table) -> list[Tile]:
    """Days before the books opened are unknown, and not zero."""
    opening, measure = reading.books.window.opening_month, table.choice.measure
    for row in table.rows:
        is_known = (
            a_year_before(row["first_day"]) >= first_day(opening)
            and row["first_day"] <= reading.books.last_day
        )
        row["last_year"] = (row["last_year"] or 0) if is_known else None
    known = [row for row in table.rows if row["last_year"] is not None]
    table.note = f"The column Last year is in {noun_of(measure).replace('hepspec', 'HEPSPEC')}."
    if len(known) < len(table.rows):
        table.note += f" The books open in {month_title(opening)}, so the year before has a gap."
    if not (before := fsum(row["last_year"] for row in known)):
        return []
    change = f"{fsum(row[measure] or 0 for row in known) / before - 1:+,.1%}".replace("-", "\u2212")
    since = f", from {known[0]['first_day']}" * (known[0] is not table.rows[0])
    return [Tile(f"{title_of(measure)} against a year before{since}", change)]


def _against_the_pledge(reading: Reading, table: Table) -> list[Tile]:
    choice = table.choice
    if choice.filters.keys() - {"vo", "project", "pledge"}:
        table.note = "A pledge is to a whole VO or project. Clear the other filters to see it."
        return []
    only = {*choice.filters.values()} - {ANY_PLEDGE}
    names = {name.lower() for name in visible_pledges(reading, *only)}
    days: list[Row] = [
        row for row in reading.books.pledge_days(*choice.days) if row["vo"].lower() in names
    ]
    for row in table.rows:
        own = [
            day["pledged_hepspec_hours"]
            for day in days
            if row["first_day"] <= day["day"] <= row["last_day"]
        ]
        row["pledged_hepspec_hours"] = fsum(own) if own else None
    table.note = "This is the work on site that counts toward a pledge, on the days that have come."
    if reading.books.window.imported_months:
        table.note += " Imported months have no jobs, and count only in the share above."
    if not days:
        return []
    delivered, pledged = (
        fsum(row[f"{n}_hepspec_hours"] or 0 for row in days) for n in ("delivered", "pledged")
    )
    return [Tile("Of the pledged HEPSPEC-hours", percent(delivered / pledged))]


def usage_blocks(reading: Reading, choice: Choice) -> tuple[list[Block], list[Tile]]:
    """The chart and its two tables, and what a comparison adds to the totals."""
    note = "A job counts under the host of its last run." * bool(
        {"hardware", "host"} & {choice.by, *choice.filters}
    )
    by_party = Table(
        reading, "usage_by_party", f"By {noun_of(choice.by)}", choice, note, _NO_JOBS, TOTALS
    )
    by_party.header_links = {
        "share": Cell("Share of " + title_of(choice.measure).replace("Core", "core"))
    }
    if not by_party.rows:
        return [by_party], []
    by_period = Table(
        reading, "usage_by_period", f"By {choice.step}", choice, linked=TOTALS, shown_rows=62
    )
    compare = {"last_year": _against_last_year, "pledge": _against_the_pledge}.get(choice.against)
    tiles = compare(reading, by_period) if compare else []
    return [usage_chart(reading, choice, by_period.rows), by_party, by_period], tiles


def _health(reading: Reading) -> list[Tile]:
    if not reading.viewer.is_admin:
        return []
    problems = len(reading.books.verdict.problems)
    read_at = max(
        filter(None, (row["last_success_at"] for row in reading.books.verdict.sources)),
        default=None,
    )
    when = f"Last run {text_of('', read_at)}" if read_at else "No run yet"
    return [
        Tile(
            when,
            f"{problems} to look at" if problems else "All is well",
            link("books"),
            bool(problems),
        )
    ]


def queues(reading: Reading, choice: Choice) -> Table:
    note = "As each queue was last read. This work is provisional, and is in no other total."
    return Table(
        reading,
        "running_work",
        "In the queues",
        choice.changed(queued=True),
        note,
        linked=_OF_QUEUES,
    )


def overview(reading: Reading, choice: Choice) -> Page:
    choice = choice.changed(by="vo" if known_names(reading, choice)["vo"] else "project")
    usage, _ = usage_blocks(reading, choice)
    courses = [
        progress.pledges(reading),
        progress.awards(reading, choice),
        progress.allocations(reading, choice),
    ]
    blocks = [findings(reading, choice), *courses, usage[0], queues(reading, choice), *usage[1:2]]
    tiles = _health(reading) + progress.course_tiles(courses) + total_tiles(reading, choice)
    viewer = reading.viewer
    sees_others = viewer.is_admin or viewer.led_projects or viewer.funders
    return Page(
        "Overview" if sees_others else "Overview of your own jobs",
        span_of(choice),
        blocks,
        state_of(reading, choice),
        tiles,
        choice=choice,
    )


def usage(reading: Reading, choice: Choice) -> Page:
    if choice.against == "pledge":
        # A project's jobs may count toward their VO's pledge instead.
        own = visible_pledges(reading, choice.project) if choice.project else []
        pledge = choice.pledge or (own[0] if len(own) == 1 else ANY_PLEDGE)
        choice = choice.changed(measure="hepspec_hours", pledge=pledge)
    form = ("from", "to", "measure", "step", "by", "top", "against", "cumulative", *DIMENSIONS)
    blocks, compared = usage_blocks(reading, choice)
    tiles = compared + total_tiles(reading, choice)
    return Page("Usage", span_of(choice), blocks, state_of(reading, choice), tiles, form, choice)

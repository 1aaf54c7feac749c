"""The farm, the books, and the reports to download."""

from condor_ledger.periods import month_title
from condor_ledger.reports.frozen import frozen_funders
from condor_ledger.sqlmodels.session import Row
from condor_ledger.web.charts import farm_chart
from condor_ledger.web.choice import ANY_FAILURE, Choice
from condor_ledger.web.links import link, text_of
from condor_ledger.web.page import Listing, Page, Tile, span_of
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import TOTALS, Cell, Table

_FORMATS = ("pdf", "html", "xlsx", "csv", "json")
_WHOLE_MONTHS = "This covers the whole of each month that the days touch."


def findings(reading: Reading, choice: Choice, if_empty: str = "") -> Table:
    if not reading.viewer.is_admin:
        return Table(reading, "findings", "", choice, given=[])
    rows = [
        {
            "state": "held"
            if each.kind == "held"
            else "needs attention"
            if each.needs_attention
            else "worth knowing",
            "finding": Cell(each.text, kind="long"),
            "next_step": Cell(each.next_step, kind="wrapping"),
        }
        for each in reading.books.verdict.findings
    ]
    return Table(
        reading,
        "findings",
        "To look at",
        choice,
        "",
        if_empty,
        shown_rows=100,
        given=rows,
        is_stacked=True,
    )


def failing_hosts(reading: Reading, choice: Choice) -> Table:
    nothing, linked = (
        "No host fails more than chance would.",
        {"failed_runs": {"outcome": ANY_FAILURE}},
    )
    only_host = Choice.model_validate(
        {"from": choice.first, "to": choice.last, "host": choice.host}
    )
    return Table(
        reading, "failing_hosts", "Hosts that fail jobs", only_host, _WHOLE_MONTHS, nothing, linked
    )


def farm(reading: Reading, choice: Choice, *, has_own_days: bool) -> Page:
    reading.require_admin()
    first, last = choice.days
    if not has_own_days:
        first, last = choice.recent().days[0].replace(day=1), reading.books.manifest.calendar.today
    choice = Choice.model_validate({"from": first, "to": last})
    states = reading.rows("farm_readings", choice)
    tiles = [
        Tile(
            f"{name.title()} cores at {text_of('', row['seen_at'])}",
            text_of("", row[f"{name}_cores"]),
        )
        for row in states[:1]
        for name in ("busy", "idle", "draining", "absent")
    ]
    readings = Table(
        reading,
        "farm_readings",
        "Why it was not full",
        choice,
        "This and the chart cover the last two months of the chosen days. Idle cores are also"
        " counted as closed if they take no jobs, and as starved if they lack the memory.",
        "No poll has read the machines on these days. Set benchmarks.collector, and poll the queues.",
        shown_rows=6,
    )
    no_capacity = "No host's cores are known. Give them in the host table, or store machine ads."
    always, unscaled = "This covers all days.", reading.books.status.unscaled_hosts
    blocks = [
        farm_chart(states[::-1]),
        readings,
        Table(
            reading,
            "hardware_use",
            "How full each generation was",
            choice,
            _WHOLE_MONTHS,
            no_capacity,
        ),
        Table(reading, "gpu_use", "How full the GPUs were", choice, _WHOLE_MONTHS),
        failing_hosts(reading, choice),
        Table(
            reading,
            "hosts_without_scores",
            "Hosts that lack a score",
            choice,
            always,
            given=unscaled,
        ),
        Table(reading, "missing_hosts", "Hosts that a reading lacked", choice, always),
    ]
    return Page("The farm", span_of(choice), blocks, "", tiles, ("from", "to"), choice)  # type: ignore[arg-type]


def _closings(reading: Reading, choice: Choice) -> list[Row]:
    books, rows = reading.books, reading.rows("closing_list", choice)
    return [
        row | {"digest": (seal := books.seals.get(row["month"])) and seal.details["digest"]}
        for row in rows
    ]


def books(reading: Reading, choice: Choice) -> Page:
    reading.require_admin()

    def table(model: str, title: str, if_empty: str = "", given: list[Row] | None = None) -> Table:
        return Table(reading, model, title, choice, "", if_empty, shown_rows=15, given=given)

    disputes = table(
        "dispute_list", "Disputes and corrections", "No job's records contradict each other."
    )
    disputes.linked = TOTALS
    blocks = [
        findings(reading, choice, "Nothing needs attention."),
        table("source_list", "Sources", given=reading.books.status.sources),
        table("hole_list", "Holes", "No job is known to be missing."),
        disputes,
        table(
            "closing_list",
            "Closed months, as they were frozen",
            "No month is closed yet.",
            _closings(reading, choice),
        ),
        table("adjustment_list", "Adjustments to closed months"),
        Table.of_list(reading, "adjusted_jobs", "The jobs behind those", choice),
        table("publication_list", "Published to APEL"),
        table("opening_list", "Imported totals"),
        table("recent_loads", "The latest 500 loads"),
    ]
    return Page(
        "The books", "Where the figures come from, and what they lack, over all days", blocks
    )


def _report_lines(
    reading: Reading, funder: str | None, month: Row
) -> list[tuple[str, str, list[tuple[str, str]]]]:
    """Only those that can be made now. Today's figures need the pledge table."""
    books, name = reading.books, month["month"]

    def links(**more: bool) -> list[tuple[str, str]]:
        return [
            (each.upper(), link("report", period=name, funder=funder, format=each, **more))
            for each in _FORMATS
        ]

    title, is_ready = month_title(name), books.pledges is not None
    if not (closing := books.closings.get(name)):
        return [
            (
                title,
                month["state"] if is_ready else "The pledge table cannot be read.",
                links() * is_ready,
            )
        ]
    is_frozen = funder in frozen_funders(closing)
    lines = [(title, month["state"], links())] * is_frozen
    if is_ready and (month["is_adjusted"] or not is_frozen):
        lines.append((title, "restated with today's figures", links(restated=True)))
    return lines


def reports(reading: Reading, choice: Choice) -> Page:
    config, books = reading.books.config, reading.books
    choice = Choice.model_validate({"from": choice.first, "to": choice.last})
    first, last = f"{books.first_day:%Y-%m}", f"{books.last_day:%Y-%m}"
    months = [row for row in reading.rows("month_list", choice) if first <= row["month"] <= last]
    blocks = [
        Listing(
            (config.funders[funder].title or funder) if funder else "The whole site",
            [line for month in months for line in _report_lines(reading, funder, month)]
            or [("None", "The books have no jobs on these days.", [])],
            is_half=True,
        )
        for funder in (None, *config.funders)
        if reading.viewer.may_have_report(funder)
    ]
    none = Listing("No report is yours", [("A PI", "finds statements on the project's page.", [])])
    subtitle = "A closed month's report is the one that was frozen"
    return Page("Reports", subtitle, blocks or [none], form=("from", "to"), choice=choice)

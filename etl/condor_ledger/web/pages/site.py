"""The farm, the books, and the reports to download."""

from condor_ledger.periods import month_title, months_between
from condor_ledger.web.charts import farm_chart
from condor_ledger.web.choice import Choice
from condor_ledger.web.links import link, text_of
from condor_ledger.web.page import Listing, Page, Tile, span_of
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import Table

_FORMATS = ("pdf", "html", "xlsx", "csv", "json")


def farm(reading: Reading, choice: Choice, *, has_own_days: bool) -> Page:
    if not has_own_days:
        choice = choice.changed(first=choice.recent().days[0].replace(day=1))

    def table(model: str, title: str, note: str = "", if_empty: str = "") -> Table:
        return Table(reading, model, title, choice, note, if_empty, leads_to_jobs=False)

    states = reading.rows("farm_readings", choice)
    tiles = [
        Tile(f"{name.title()} cores", text_of("", row[f"{name}_cores"]))
        for row in states[:1]
        for name in ("busy", "idle", "draining", "absent")
    ]
    readings = table(
        "farm_readings",
        "Why it was not full",
        "This and the chart cover the last two months of the chosen days. Idle cores are also"
        " counted as closed if they take no jobs, and as starved if they lack the memory.",
        "No poll has read the machines on these days. Set benchmarks.collector, and poll the queues.",
    )
    readings.shown_rows = 6
    no_capacity = "No host's cores are known. Give them in the host table, or store machine ads."
    months = "This covers the whole of each month that the days touch."
    failing = table(
        "failing_hosts", "Hosts that fail jobs", months, "No host fails more than chance would."
    )
    failing.leads_to_jobs = True
    blocks = [
        farm_chart(states[::-1]),
        readings,
        Table(reading, "hardware_use", "How full each generation was", choice, months, no_capacity),
        failing,
        table(
            "hosts_without_scores",
            "Hosts that lack a score",
            "",
            "Every host with work has a score.",
        ),
        table("missing_hosts", "Hosts that a reading lacked"),
    ]
    return Page("The farm", span_of(choice), blocks, "", tiles, ("from", "to"), choice)  # type: ignore[arg-type]


def books(reading: Reading, choice: Choice) -> Page:
    reading.sql("recent_loads", choice)

    def table(model: str, title: str, if_empty: str = "", *, leads_to_jobs: bool = False) -> Table:
        return Table(reading, model, title, choice, "", if_empty, leads_to_jobs, shown_rows=15)

    blocks = [
        table("findings", "To look at", "Nothing needs attention."),
        table("source_list", "Sources"),
        table("hole_list", "Holes", "No job is known to be missing."),
        table(
            "dispute_list",
            "Disputes",
            "No job's records contradict each other.",
            leads_to_jobs=True,
        ),
        table("closing_list", "Closed months", "No month is closed yet.", leads_to_jobs=True),
        table("adjustment_list", "Adjustments to closed months"),
        table("publication_list", "Published to APEL"),
        table("opening_list", "Imported totals"),
        table("recent_loads", "The latest loads"),
    ]
    return Page("The books", "Where the figures come from, and what they lack", blocks)


def reports(reading: Reading, choice: Choice) -> Page:
    config, (first, last) = reading.books.config, choice.days
    states = {row["month"]: row["state"] for row in reading.rows("month_list", choice)}
    months = months_between(f"{max(first, reading.books.first_day):%Y-%m}", f"{last:%Y-%m}")
    blocks = [
        Listing(
            (config.funders[funder].title or funder) if funder else "The whole site",
            [
                (
                    month_title(month),
                    states.get(month, "provisional"),
                    [
                        (f.upper(), link("report", period=month, funder=funder, format=f))
                        for f in _FORMATS
                    ],
                )
                for month in reversed(months)
            ],
        )
        for funder in (None, *config.funders)
        if reading.viewer.may_have_report(funder)
    ]
    none = Listing("No report is yours", [("A PI", "finds statements on the project's page.", [])])
    subtitle = "A closed month's report is the one that was frozen"
    return Page("Reports", subtitle, blocks or [none], form=("from", "to"), choice=choice)

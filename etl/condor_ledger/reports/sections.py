"""The sections after a report's first page. The page, the PDF and the workbook all show these."""

from collections.abc import Sequence
from dataclasses import dataclass

from condor_ledger.periods import month_title
from condor_ledger.reports import tables, wording
from condor_ledger.reports.figures import Figures
from condor_ledger.reports.tables import Table
from condor_ledger.text import counted

FIRST_PAGE_ROWS = 5
# A longer table of groups goes to the back, and its largest rows take its place.
_MOST_ROWS_IN_FRONT = 25


@dataclass(frozen=True)
class Section:
    """One whose table is None has no data, and is left out."""

    title: str
    table: Table | None
    introduction: str = ""
    is_on_page: bool = True
    # The workbook orders its sheets by this number. With None, the section gets no sheet.
    sheet: int | None = 50


def front_has_pledges(figures: Figures) -> bool:
    return figures.pledges is not None and len(figures.pledges.vos) <= FIRST_PAGE_ROWS + 1


def _usage_introduction(figures: Figures) -> str:
    counts = [(len(figures.vos), "VO"), (len(figures.projects), "project")]
    counts.append(
        (sum(bool(group.accounting_group) for group in figures.groups), "accounting group")
    )
    groups = wording.listed([counted(*pair) for pair in counts if pair[0]])
    return f"Work came from {groups}, through {counted(figures.total.user_count, 'user account')}."


def _is_long(figures: Figures) -> bool:
    return len(figures.groups) > _MOST_ROWS_IN_FRONT


def main_sections(figures: Figures) -> Sequence[Section]:
    """In the order of the page."""
    year, pledges = figures.pledges_year_to_date, figures.pledges
    is_long = _is_long(figures)
    everyone = (
        " They count the whole site's work, and not this funder's alone." if figures.funder else ""
    )
    return [
        Section(
            "Adjustments to closed months",
            tables.adjustments(figures, in_period=False),
            "These changes came after the months were closed. They add to those months' reports, "
            "and not to this period's totals.",
            sheet=30,
        ),
        Section(
            "Changes since closing",
            tables.adjustments(figures, in_period=True),
            "This report includes these changes, which the closed monthly reports do not.",
            sheet=30,
        ),
        Section(
            "Who used it",
            tables.largest_groups(figures, 15) if is_long else tables.groups(figures),
            _usage_introduction(figures) + " The full list comes later." * is_long,
            is_on_page=figures.has_groups,
            sheet=None,
        ),
        Section("The awarded hosts", tables.award(figures), is_on_page=False, sheet=15),
        Section("By department", tables.departments(figures), sheet=20),
        Section("GPUs by model", tables.gpu_models(figures), sheet=40),
        Section("Totals by VO", tables.subtotals(figures, "vo"), sheet=20),
        Section("Totals by project", tables.subtotals(figures, "project"), sheet=20),
        Section(
            "Pledges",
            tables.fulfilment("Pledges", pledges, figures),
            is_on_page=not front_has_pledges(figures),
            sheet=20,
        ),
        Section(
            "Pledges, year to date",
            tables.fulfilment("Year to date", year, figures),
            f"The pledge year began in {month_title(year.first_month)}." if year else "",
            is_on_page=not (year and pledges and year.first_month == pledges.first_month),
            sheet=20,
        ),
        Section(
            "Where the pledges are heading",
            tables.outlook(figures),
            "These are HEPSPEC-hours of the month that is under way, counted when the work was done. "
            "The projection assumes that the pace so far holds.",
            sheet=20,
        ),
        Section(
            "Work done in the period",
            tables.work(figures, _MOST_ROWS_IN_FRONT),
            wording.work_done(figures),
            sheet=40,
        ),
        Section(
            "Month by month",
            tables.trend(figures),
            wording.trend_note(figures),
            is_on_page=len(figures.trend) > 1,
            sheet=40,
        ),
        Section("Grid and local use", tables.origins(figures)),
        Section(
            "How full the machines were",
            tables.generations(figures),
            f"The rows are the generations of hardware installed at the site.{everyone}",
            sheet=40,
        ),
        Section("Efficiency", tables.outcomes(figures), wording.efficiency(figures)),
        Section("Waiting to start", tables.waits(figures)),
    ]


def appendices(figures: Figures) -> Sequence[Section]:
    return [
        Section("The full list", tables.groups(figures), is_on_page=_is_long(figures), sheet=10),
        Section("Users", tables.users(figures)),
    ]

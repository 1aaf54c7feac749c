"""The report's tables, with unrounded values. Each function gives None where there is no data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import fsum
from typing import Any, Literal

from condor_ledger.periods import month_title
from condor_ledger.reports.figures import Adjustment, Figures, Group, Month, Pledges, Usage, Work
from condor_ledger.reports.numerals import share

Kind = Literal[
    "text", "count", "hours", "change", "percent", "seconds", "quantity", "money", "rate", "day"
]
Value = str | float | Decimal | date | None
UNMAPPED = "No VO or project"
_ORIGINS = {
    "grid": "Grid jobs, sent by outside collaborations",
    "local": "Local jobs",
    "offsite": "Jobs passed on to other sites",
}


@dataclass(frozen=True)
class Column:
    header: str
    kind: Kind
    value: Callable[[Any], Value]
    # A bar beside each value: a share of the whole, of the largest row, or of a target of 100%.
    bar: Literal["whole", "largest", "target"] | None = None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: list[list[Value]]
    total: list[Value] | None


def table_of(
    title: str, columns: Sequence[Column | None], items: Sequence[Any], total: Any = None
) -> Table | None:
    if not items:
        return None
    shown = [column for column in columns if column]
    rows = [[column.value(item) for column in shown] for item in items]
    if total is None or len(items) == 1:
        return Table(title, shown, rows, None)
    sums = [None if column.kind == "text" else column.value(total) for column in shown[1:]]
    return Table(title, shown, rows, ["Total", *sums])


def group_name(group: Group | Adjustment | Work) -> str:
    name = " / ".join(name for name in (group.vo, group.project) if name is not None)
    accounting_group = getattr(group, "accounting_group", None)
    return name or (f"{accounting_group} (accounting group)" if accounting_group else UNMAPPED)


def _usage_columns(figures: Figures) -> list[Column | None]:
    total = figures.total
    columns = [
        (
            True,
            Column(
                "Share of core-hours",
                "percent",
                lambda u: share(u.core_hours, total.core_hours),
                "largest",
            ),
        ),
        (True, Column("Core-hours", "hours", lambda u: u.core_hours)),
        (figures.has_scores, Column("HEPSPEC-hours", "hours", lambda u: u.hepspec_hours)),
        (
            figures.has_scores and total.unscaled_core_hours,
            Column("Unscaled core-hours", "hours", lambda u: u.unscaled_core_hours),
        ),
        (total.gpu_hours, Column("GPU-hours", "hours", lambda u: u.gpu_hours)),
        (True, Column("CPU-hours", "hours", lambda u: u.cpu_hours)),
        (True, Column("CPU efficiency", "percent", lambda u: u.cpu_efficiency)),
        (True, Column("Jobs", "count", lambda u: u.jobs)),
    ]
    return [column for is_wanted, column in columns if is_wanted]


def _group_header(figures: Figures) -> str:
    if figures.vos and figures.projects:
        return "VO or project"
    return "VO" if figures.vos else "Project" if figures.projects else "Group"


def groups(figures: Figures) -> Table | None:
    columns = [Column(_group_header(figures), "text", group_name), *_usage_columns(figures)]
    return table_of("Usage", columns, figures.groups, figures.total)


def largest_groups(figures: Figures, count: int) -> Table | None:
    """The first `count` groups and one row for the rest, in few columns."""
    rows: list[tuple[str, Sequence[Usage]]] = [(group_name(g), [g]) for g in figures.groups]
    if len(rows) > count + 1:
        rows[count:] = [(f"{len(rows) - count} others", figures.groups[count:])]

    def added(name: str) -> Callable[[Any], float | None]:
        def value(row: tuple[str, Sequence[Usage]]) -> float | None:
            known = [v for usage in row[1] if (v := getattr(usage, name)) is not None]
            return fsum(known) if known else None

        return value

    core_hours, whole = added("core_hours"), figures.total.core_hours
    columns = [
        Column(_group_header(figures), "text", lambda row: row[0]),
        Column(
            "Share of core-hours", "percent", lambda row: share(core_hours(row), whole), "largest"
        ),
        Column("Core-hours", "hours", core_hours),
        Column("HEPSPEC-hours", "hours", added("hepspec_hours"))
        if figures.has_scores and figures.unit in (None, "hepspec_hours")
        else None,
        Column("GPU-hours", "hours", added("gpu_hours")) if figures.unit == "gpu_hours" else None,
        Column("Jobs", "count", added("jobs")),
    ]
    return table_of("Largest groups", columns, rows, ("", [figures.total]))


def subtotals(figures: Figures, name: Literal["vo", "project"]) -> Table | None:
    """Only where some VO, or some project, has several rows in the table of groups."""
    rows = figures.vos if name == "vo" else figures.projects
    if len(rows) == sum(getattr(group, name) is not None for group in figures.groups):
        return None
    header = Column("VO" if name == "vo" else "Project", "text", group_name)
    return table_of(f"{header.header} totals", [header, *_usage_columns(figures)], rows)


def users(figures: Figures) -> Table | None:
    def name(user: Any) -> str:
        owner = user.owner or "Unknown"
        return f"{owner} ({group_name(user)})" if figures.has_groups else owner

    columns = [Column("User", "text", name), *_usage_columns(figures)]
    return table_of("Users", columns, figures.users, figures.total)


def _pledge_holder(figures: Figures, rows: Sequence[Any]) -> str:
    projects = {str(group.project).lower() for group in figures.projects}
    return "VO or project" if any(row.vo.lower() in projects for row in rows) else "VO"


def fulfilment(title: str, pledges: Pledges | None, figures: Figures) -> Table | None:
    if pledges is None:
        return None
    unscaled = Column("Unscaled core-hours", "hours", lambda p: p.unscaled_core_hours)
    columns = [
        Column(_pledge_holder(figures, pledges.vos), "text", lambda p: p.vo),
        Column("Of pledge", "percent", lambda p: p.fulfilment, "target"),
        Column("Delivered HEPSPEC-hours", "hours", lambda p: p.delivered_hepspec_hours),
        Column("Pledged HEPSPEC-hours", "hours", lambda p: p.pledged_hepspec_hours),
        Column("Delivered less pledged", "change", lambda p: p.beyond_pledge_hepspec_hours),
        unscaled if pledges.total.unscaled_core_hours else None,
    ]
    return table_of(title, columns, pledges.vos, pledges.total)


def trend(figures: Figures) -> Table | None:
    def where_used(header: str, name: str) -> Column | None:
        is_used = any(getattr(month, name) for month in figures.trend)
        return Column(header, "hours", lambda month: getattr(month, name)) if is_used else None

    def title(month: Month) -> str:
        return month_title(month.month) + " (imported)" * (month.month in figures.imported_months)

    scaled = where_used("HEPSPEC-hours", "hepspec_hours")
    pledged = where_used("Pledged HEPSPEC-hours", "pledged_hepspec_hours")
    of_pledge = Column(
        "Of pledge",
        "percent",
        lambda m: share(m.toward_pledge_hepspec_hours, m.pledged_hepspec_hours),
    )
    columns = [
        Column("Month", "text", title),
        Column("Core-hours", "hours", lambda month: month.core_hours),
        scaled,
        scaled and where_used("Unscaled core-hours", "unscaled_core_hours"),
        pledged,
        pledged and of_pledge,
        where_used("GPU-hours", "gpu_hours"),
        Column("Jobs", "count", lambda month: month.jobs),
    ]
    if figures.first_month == figures.last_month:
        return table_of("Trend", columns, figures.trend)
    sums = {
        name: fsum(getattr(month, name) or 0 for month in figures.trend)
        for name in Month.model_fields
        if name != "month"
    }
    return table_of("Trend", columns, figures.trend, Month.model_validate(sums | {"month": ""}))


def total_of(row: Any, name: str) -> float:
    """For a table whose total is the list of its rows."""
    return fsum(getattr(each, name) or 0 for each in (row if isinstance(row, list) else [row]))


def summed(header: str, name: str, kind: Kind = "hours") -> Column:
    return Column(header, kind, lambda row: total_of(row, name))


def work(figures: Figures, most_rows: int) -> Table | None:
    rows = figures.work
    if len(rows) > most_rows + 1:
        hours = [name for name in Work.model_fields if name.endswith("_hours")]
        rest = {name: summed("", name).value(rows[most_rows:]) for name in hours}
        others = {"vo": f"{len(rows) - most_rows} others", "project": None}
        rows = [*rows[:most_rows], Work.model_validate(rest | others)]
    is_scored = any(row.done_hepspec_hours or row.ended_hepspec_hours for row in rows)
    is_provisional = any(row.provisional_core_hours for row in rows)
    columns = [
        Column(
            _group_header(figures), "text", group_name if figures.has_groups else lambda _: "All"
        ),
        summed("Core-hours ended", "ended_core_hours"),
        summed("Core-hours done", "done_core_hours"),
        summed("Of those, provisional", "provisional_core_hours") if is_provisional else None,
        summed("HEPSPEC-hours ended", "ended_hepspec_hours") if is_scored else None,
        summed("HEPSPEC-hours done", "done_hepspec_hours") if is_scored else None,
    ]
    return table_of("Work done", columns, rows, rows)


def outlook(figures: Figures) -> Table | None:
    pledged = summed("Pledged for the month", "pledged_hepspec_hours")
    projected = summed("At this pace", "projected_hepspec_hours")

    def heading_for(row: Any) -> float | None:
        return share(
            total_of(row, "projected_hepspec_hours"), total_of(row, "pledged_hepspec_hours")
        )

    columns = [
        Column(_pledge_holder(figures, figures.outlook), "text", lambda row: row.vo),
        Column("Of pledge, at this pace", "percent", heading_for, "target"),
        summed("Done so far", "done_hepspec_hours"),
        projected,
        pledged,
    ]
    return table_of("Outlook", columns, figures.outlook, figures.outlook)


def generations(figures: Figures) -> Table | None:
    columns = [
        Column("Generation", "text", lambda g: g.generation),
        Column("Share of capacity used", "percent", lambda g: g.utilisation, "whole"),
        Column("Core-hours used", "hours", lambda g: g.used_core_hours),
        Column("Core-hours installed", "hours", lambda g: g.installed_core_hours),
        Column("Machines", "count", lambda g: g.hosts),
    ]
    return table_of("Utilisation", columns, figures.generations)


def award(figures: Figures) -> Table | None:
    if not (found := figures.award):
        return None
    unit = "GPU-hours" if found.unit == "gpu_hours" else "core-hours"
    target = found.target_share
    columns = [
        Column("Month", "text", lambda row: month_title(row.month)),
        Column("Of target", "percent", lambda row: share(row.share, target), "target")
        if target
        else None,
        Column("Of capacity", "percent", lambda row: row.share_of_capacity),
        Column("Of use", "percent", lambda row: share(row.funded_hours, row.used_hours)),
        Column(f"Its {unit}", "hours", lambda row: row.funded_hours),
        Column(f"All {unit} used", "hours", lambda row: row.used_hours),
        Column(f"Installed {unit}", "hours", lambda row: row.installed_hours),
    ]
    return table_of("Awarded hosts", columns, found.months, found.all_months)


def departments(figures: Figures) -> Table | None:
    rows = [row for row in figures.departments if row.jobs or figures.last_year]
    now, before = (
        summed("Core-hours", "core_hours"),
        summed("A year before", "last_year_core_hours"),
    )

    def of_all(row: Any) -> float | None:
        return share(total_of(row, "core_hours"), total_of(rows, "core_hours"))

    def of_last_year(row: Any) -> float | None:
        return share(total_of(row, "core_hours"), total_of(row, "last_year_core_hours"))

    columns = [
        Column("Department", "text", lambda row: row.department or "No department"),
        Column("Share of core-hours", "percent", of_all, "largest"),
        now,
        *([before, Column("Of last year's", "percent", of_last_year)] if figures.last_year else []),
        summed("GPU-hours", "gpu_hours") if total_of(rows, "gpu_hours") else None,
        summed("Jobs", "jobs", "count"),
    ]
    return table_of("Departments", columns, rows, rows)


def gpu_models(figures: Figures) -> Table | None:
    rows = figures.gpu_models
    whole = total_of(rows, "gpu_hours")
    columns = [
        Column("Model", "text", lambda row: row.gpu_model or "Unknown"),
        Column(
            "Share of GPU-hours",
            "percent",
            lambda row: share(total_of(row, "gpu_hours"), whole),
            "largest",
        ),
        summed("GPU-hours", "gpu_hours"),
    ]
    return (
        table_of("GPU models", columns, rows, rows) if any(row.gpu_model for row in rows) else None
    )


def _shares(figures: Figures) -> list[Column | None]:
    whole = figures.total.core_hours
    return [
        Column("Share of core-hours", "percent", lambda u: share(u.core_hours, whole), "whole"),
        Column("Core-hours", "hours", lambda u: u.core_hours),
    ]


def origins(figures: Figures) -> Table | None:
    if all(row.origin == "local" for row in figures.origins):
        return None
    columns = [
        Column("Kind of job", "text", lambda row: _ORIGINS[row.origin]),
        *_shares(figures),
        Column("Jobs", "count", lambda row: row.jobs),
    ]
    return table_of("Grid and local", columns, figures.origins, figures.total)


def outcomes(figures: Figures) -> Table | None:
    columns = [
        Column("Outcome", "text", lambda row: row.outcome.capitalize()),
        *_shares(figures),
        Column("Core-hours without result", "hours", lambda row: row.wasted_core_hours),
        Column("Jobs", "count", lambda row: row.jobs),
    ]
    return table_of("Outcomes", columns, figures.outcomes, figures.total)


def waits(figures: Figures) -> Table | None:
    columns = [
        Column("Job size", "text", lambda row: row.size[0].upper() + row.size[1:]),
        Column("Half started within", "seconds", lambda row: row.median_wait_seconds),
        Column("Nine in ten within", "seconds", lambda row: row.p90_wait_seconds),
        Column("Jobs", "count", lambda row: row.jobs),
    ]
    return table_of("Waits", columns, figures.waits)


def adjustments(figures: Figures, *, in_period: bool) -> Table | None:
    rows = [row for row in figures.adjustments if row.is_in_period == in_period]

    def changed(header: str, name: str) -> Column | None:
        column = summed(header, name, "change")
        return column if any(map(column.value, rows)) else None

    columns = [
        Column("Closed month", "text", lambda row: month_title(row.month)),
        Column("Cause", "text", lambda row: row.cause),
        Column("VO or project", "text", group_name)
        if any(r.vo or r.project for r in rows)
        else None,
        changed("Jobs", "jobs"),
        changed("Core-hours", "core_hours"),
        changed("HEPSPEC-hours", "hepspec_hours"),
        changed("Unscaled core-hours", "unscaled_core_hours"),
        changed("CPU-hours", "cpu_hours"),
        changed("GPU-hours", "gpu_hours"),
    ]
    return table_of("Changes since closing" if in_period else "Adjustments", columns, rows, rows)


def certainty(figures: Figures) -> Table | None:
    total = figures.total
    is_scored = figures.has_scores or figures.pledges is not None
    rows = [
        (is_scored, "Unscaled: the machine has no benchmark score", total.unscaled_core_hours),
        (is_scored, "Defaulted: scaled by the site's default score", figures.defaulted_core_hours),
        (
            True,
            "Estimated: earlier runs booked on the job's last machine",
            total.estimated_core_hours,
        ),
        (figures.has_groups, "Unmapped: no VO or project", figures.unmapped_core_hours),
        (total.untimed_core_hours, "Untimed: the CPU time is unknown", total.untimed_core_hours),
    ]
    columns = [
        Column("Hours that are less certain", "text", lambda row: row[1]),
        Column("Core-hours", "hours", lambda row: row[2]),
        Column("Share of core-hours", "percent", lambda row: share(row[2], total.core_hours)),
    ]
    return table_of("Certainty", columns, [row for row in rows if row[0] and total.core_hours])

"""Whether the ledger holds all of a period's jobs, in the words that a funder reads.

Nothing here quotes the time of the latest run, which would change a finished report.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from condor_ledger.catalog.holes import SOURCE_KINDS, Hole, at_least
from condor_ledger.config.model import Config
from condor_ledger.periods import day_title, months_between, span_title
from condor_ledger.reports.figures import Completeness
from condor_ledger.reports.window import Window
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted
from condor_ledger.transform.staleness import staleness


@dataclass(frozen=True)
class Assessment:
    completeness: Completeness
    # Where the ledger is filled by imports alone, only a hole is worth waiting for.
    is_worth_waiting: bool


def _moment(at: datetime) -> str:
    return f"{day_title(at)}, {at:%H:%M} UTC"


def _hole_text(hole: Hole) -> str:
    source, kind = hole["source"], hole["kind"]
    if kind in SOURCE_KINDS:
        if not hole["from_at"]:
            return f"The source {source} has never been read in full."
        read = _moment(hole["from_at"])
        return f"The source {source} was last read on {read}, before the period ended."
    if kind == "rejects":
        text = f"{counted(hole['jobs'], 'record')} from {source} could not be read"
    elif kind == "voided_jobs":
        size = "some jobs" if hole["jobs"] is None else counted(hole["jobs"], "job")
        text = f"A load from {source} was reversed, which left {size} out"
    elif kind == "missing_jobs":
        text = (
            f"There is no final record for {counted(hole['jobs'], 'job')} that {source} had queued, "
            f"with at least {at_least(hole['core_hours'])} core-hours"
        )
    elif kind == "missing_routed_jobs":
        text = (
            f"There is no usage record for {counted(hole['jobs'], 'grid job')} "
            f"that {source} saw end on {day_title(hole['from_at'])} in UTC"
        )
    else:
        subject = "There is a gap in" if kind == "gap" else "A file could not be read whole from"
        span = f"between {_moment(hole['from_at'])} and" if hole["from_at"] else "before"
        until = _moment(hole["until_at"])
        text = f"{subject} {source}: jobs that ended {span} {until} may be missing"
    note = f" The site notes: {hole['note']}" if hole["note"] else ""
    return f"{text} (reference {hole['hole_id']}).{note}"


def _period_problems(window: Window, imported_at: datetime | None) -> list[str]:
    """What is no hole, and still keeps the figures from being the whole period's."""
    period, problems = window.period, []
    due = window.last_day + timedelta(days=1) if window.is_finished else window.counted_until
    if not window.is_finished:
        problems.append(
            f"The period, {span_title(period.first_month, period.last_month)}, has not ended. "
            f"Jobs and pledges are counted up to {day_title(window.counted_until)}."
        )
    if imported_at and imported_at < window.manifest.calendar.start_of(due):
        problems.append(f"The last import was on {_moment(imported_at)}, before the period ended.")
    if window.books_open_on is None or window.books_open_on > window.last_day:
        strays = [day for day in window.job_days if day <= window.last_day]
        problems.append(
            f"The records begin after this period. They hold {counted(len(strays), 'stray job')} "
            "from before that."
            if strays
            else "The records hold no job from this period or from before it."
        )
    elif window.opening_month > period.first_month:
        months = len(months_between(period.first_month, period.last_month))
        lacking = len(months_between(period.first_month, window.opening_month)) - 1
        problems.append(
            f"The records begin on {day_title(window.books_open_on)}, so {lacking} of the "
            f"period's {months} months have none."
        )
    return problems


def assess(config: Config, warehouse: Warehouse, window: Window) -> Assessment:
    with window.queries(warehouse, config.limits, "days_in_reach") as queries:
        queries.supply_sources(config)
        holes = queries.rows("period_holes")
        earlier = len(queries.rows("earlier_holes"))
        (disputed,) = queries.rows("period_disputes")
        is_fed_by_runs, imported_at = queries.rows("latest_import")[0].values()
    problems = _period_problems(window, None if is_fed_by_runs else imported_at)
    remarks = []
    if not is_fed_by_runs:
        remarks.append(
            "The records were imported from files, so their continuity could not be checked."
        )
    elif (
        config.sources and window.is_finished and all(h["kind"] not in SOURCE_KINDS for h in holes)
    ):
        remarks.append("Every source has been read past the end of the period.")
    open_holes = [_hole_text(hole) for hole in holes if hole["is_open"]]
    accepted = [_hole_text(hole) for hole in holes if not hole["is_open"]]
    problems += filter(None, [staleness(config, warehouse, window.manifest).text, *open_holes])
    if earlier:
        remarks.append(
            f"The earlier months shown have {counted(earlier, 'known hole')} in their records, "
            "so their figures may be too low."
        )
    if disputed["jobs"]:
        remarks.append(
            f"The records of {counted(disputed['jobs'], 'job')} at the site contradict each other, "
            f"with {disputed['core_hours_at_stake']:,.2f} core-hours at stake. Each is counted as far "
            "as its records prove."
        )
    begin = window.books_open_on
    completeness = Completeness(
        is_finished=window.is_finished,
        is_complete=not (problems or accepted),
        records_begin_on=begin if begin and begin > window.shown_from else None,
        problems=problems,
        accepted=accepted,
        remarks=remarks,
    )
    return Assessment(completeness, bool(problems if is_fed_by_runs else open_holes))

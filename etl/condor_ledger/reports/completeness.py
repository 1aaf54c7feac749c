"""Whether the ledger holds all of a period's jobs, and what it knows to be missing.

Nothing here quotes the time of a run after the period, which would change a finished report.
"""

from datetime import datetime, time, timedelta
from typing import Any

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import MACHINE_ADS, Config
from condor_ledger.ledger.loads import Stream
from condor_ledger.periods import Period, day_title, parse_month, span_title
from condor_ledger.reports.figures import Completeness
from condor_ledger.reports.window import Window
from condor_ledger.sources.streams import with_configured
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted


def _moment(at: datetime) -> str:
    return f"{day_title(at)}, {at:%H:%M} UTC"


def _hole_text(hole: dict[str, Any]) -> str:
    source, reference = hole["source"], hole["hole_id"]
    if hole["kind"] == "rejects":
        text = f"{counted(hole['records'], 'record')} from {source} could not be read"
    elif hole["kind"] == "missing_routed_jobs":
        text = (
            f"There is no usage record for {counted(hole['records'], 'grid job')} "
            f"that {source} saw end on {day_title(hole['from_at'])}"
        )
    else:
        until = _moment(hole["until_at"])
        span = f"between {_moment(hole['from_at'])} and" if hole["from_at"] else "before"
        text = f"There is a gap in {source}: jobs that ended {span} {until} may be missing"
    note = f" The site notes: {hole['note']}" if hole["note"] else ""
    return f"{text} (reference {reference}).{note}"


def _unread(
    config: Config, sources: list[dict[str, Any]], imports: dict[str, datetime], end: datetime
) -> list[str]:
    """The sources that nobody has read since `end`."""
    if not any(row["is_scheduled"] for row in sources):
        newest = max(imports.values(), default=None)
        if newest and newest < end:
            return [f"The last import was on {_moment(newest)}, before the period ended."]
        return []
    problems = []
    for row in with_configured(config, sources):
        if not row["is_configured"] or row["source"] == MACHINE_ADS:
            continue
        name = Stream(row["source"], row["schedd"])
        # An import stands in for a source only as long as no run has tried it.
        read_at = row["last_success_at"] if row.get("is_scheduled") else imports.get(name.source)
        if read_at is None:
            problems.append(f"The source {name} has never been read in full.")
        elif read_at < end:
            problems.append(
                f"The source {name} was last read on {_moment(read_at)}, before the period ended."
            )
    return problems


def assess(config: Config, warehouse: Warehouse, window: Window) -> Completeness:
    period = window.period
    end = datetime.combine(window.last_day + timedelta(days=1), time())
    with window.queries(warehouse, config.limits, "days_in_reach") as queries:
        holes = queries.rows("period_holes")
        sources = queries.rows("source_states")
        (disputed,) = queries.rows("period_disputes")
        imports = {row["source"]: row["imported_at"] for row in queries.rows("latest_imports")}

    if window.is_finished:
        problems = _unread(config, sources, imports, end)
    else:
        problems = [
            f"The period, {span_title(period.first_month, period.last_month)}, has not ended. "
            f"Jobs and pledges are counted up to {day_title(window.counted_until)}.",
            *_unread(config, sources, imports, datetime.combine(window.counted_until, time())),
        ]
    remarks = []
    if not any(row["is_scheduled"] for row in sources):
        remarks.append(
            "The records were imported from files, so their continuity could not be checked."
        )
    elif config.sources and not problems:
        remarks.append("Every source has been read past the end of the period.")
    begin = window.books_open_on
    if begin is None or begin >= end.date():
        problems.append("The records hold no job from this period or from before it.")
    own = [hole for hole in holes if hole["is_in_period"]]
    problems += [_hole_text(hole) for hole in own if hole["note"] is None]
    accepted = [_hole_text(hole) for hole in own if hole["note"] is not None]
    if earlier := len(holes) - len(own):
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
    return Completeness(
        is_finished=window.is_finished,
        is_complete=not (problems or accepted),
        records_begin_on=begin if begin and begin > window.shown_from else None,
        problems=problems,
        accepted=accepted,
        remarks=remarks,
    )


def is_fed_by_runs(warehouse: Warehouse, window: Window) -> bool:
    with QuerySession(warehouse, window.manifest) as queries:
        return any(row["is_scheduled"] for row in queries.rows("sources"))


def incompleteness(config: Config, month: str) -> list[str]:
    """Why the month is not ready to be reported. A hole that was accepted is no reason."""
    period = Period.of_month(parse_month(month))
    warehouse = Warehouse.open(config.warehouse)
    return assess(config, warehouse, Window.of(period, built_manifest(warehouse))).problems

"""Why the books may not hold all of a month's jobs. Neither format has a field to say so."""

from datetime import timedelta

from condor_ledger.catalog.holes import span_text
from condor_ledger.catalog.views import unbuilt_loads
from condor_ledger.exports.month import Month
from condor_ledger.exports.result import Export
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.loads import Stream
from condor_ledger.periods import this_month
from condor_ledger.sources.streams import with_configured
from condor_ledger.storage import database
from condor_ledger.text import counted

_GAPS = """
    select gaps.*, loads.source_kind
    from gaps
    join loads using (load_id)
    where until_at >= ? and coalesce(from_at < ?, true)
    order by gap_id
"""
_MISSING_ROUTED = """
    select is_open, count(*) as jobs, min(gap_id) as example
    from missing_routed_jobs
    where month = ?
    group by is_open
"""
# A CE keeps an uncollected job for 30 days after its routed job ended.
_LONGEST_CE_DELAY = timedelta(days=45)


def declare_holes(month: Month, export: Export) -> None:
    if month.name == this_month():
        export.warnings.append(f"{month.name} is not over. Export it again once it is.")
    later_entries = read_entries(month.warehouse)[month.manifest.entry_count :]
    if unbuilt_loads(month.warehouse) or any(entry.kind == "void" for entry in later_entries):
        export.problems.append(
            "The ledger has changed since its tables were built. "
            "Run condor-ledger run, then export again."
        )
    with month.views("gaps loads sources rejects") as views:
        _declare_gaps(month, views, export)
        _declare_unread_sources(month, views, export)
        (rejects,) = database.column(views, "select count(*) from rejects where is_open")
    if rejects:
        export.warnings.append(
            f"The ledger set aside {counted(rejects, 'record')}, which may hold jobs of this "
            'month. See: condor-ledger sql "from rejects where is_open"'
        )
    if any(month.has("ce_jobs", day) for day in month.days()):
        _declare_missing_routed_jobs(month, export)


def _declare_gaps(month: Month, views: database.Connection, export: Export) -> None:
    for gap in database.rows(views, _GAPS, [month.starts_at, month.ends_at]):
        # A CE's ads say whose a job is, and hold no usage.
        is_of_ce = gap["source_kind"] == "ce"
        loss = "lack their VO" if is_of_ce else "be missing"
        text = f"Gap {gap['gap_id']}: jobs that ended {span_text(gap)} may {loss}."
        if not gap["is_open"]:
            export.warnings.append(f"{text} It was accepted: {gap['note']}")
        else:
            (export.warnings if is_of_ce else export.problems).append(
                f"{text} Import a copy that covers the gap, or accept it with: "
                f"condor-ledger resolve {gap['gap_id']} --note TEXT"
            )


def _declare_unread_sources(month: Month, views: database.Connection, export: Export) -> None:
    due_at = month.starts_at if month.name == this_month() else month.ends_at
    for row in with_configured(month.config, database.rows(views, "from sources order by all")):
        source = month.config.sources.get(row["source"])
        holds_usage = row["is_configured"] and source and source.kind == "batch"
        # An import does not say up to when it is complete.
        is_scheduled = row.get("is_scheduled", True)
        is_read = row["last_success_at"] and row["last_success_at"] >= due_at
        if holds_usage and is_scheduled and not is_read:
            export.problems.append(
                f"The source {Stream(row['source'], row['schedd'])} has not been read since "
                f"{due_at:%Y-%m-%d}, so its jobs may be missing. "
                "Run condor-ledger run, then export again."
            )


def _declare_missing_routed_jobs(month: Month, export: Export) -> None:
    with month.views(_MISSING_ROUTED, _LONGEST_CE_DELAY) as views:
        rows = database.rows(views, _MISSING_ROUTED, [month.name])
    for row in rows:
        text = f"No routed job has arrived for {counted(row['jobs'], 'CE job')} with usage."
        if row["is_open"]:
            export.problems.append(
                f"{text} See the view missing_routed_jobs, or accept a day's loss with: "
                f"condor-ledger resolve {row['example']} --note TEXT"
            )
        else:
            export.warnings.append(f"{text} That was accepted.")

"""Why the books may not hold all of a month's jobs. Neither format has a field to say so."""

from condor_ledger.catalog.holes import span_text
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.views import unbuilt_loads
from condor_ledger.exports.month import Month
from condor_ledger.exports.result import Export
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.loads import Stream
from condor_ledger.periods import this_month
from condor_ledger.sources.streams import with_configured
from condor_ledger.text import counted


def declare_holes(month: Month, export: Export) -> None:
    if month.name == this_month():
        export.warnings.append(f"{month.name} is not over. Export it again once it is.")
    later_entries = read_entries(month.warehouse)[month.manifest.entry_count :]
    if unbuilt_loads(month.warehouse) or any(entry.kind == "void" for entry in later_entries):
        export.problems.append(
            "The ledger has changed since its tables were built. "
            "Run condor-ledger run, then export again."
        )
    with month.queries("days_in_reach") as queries:
        _declare_gaps(queries, export)
        _declare_unread_sources(month, queries, export)
        rejects = sum(row["records"] for row in queries.rows("open_rejects"))
        if any(month.has("ce_jobs", day) for day in month.days()):
            _declare_missing_routed_jobs(queries, export)
    if rejects:
        export.warnings.append(
            f"The ledger set aside {counted(rejects, 'record')}, which may hold jobs of this "
            'month. See: condor-ledger sql "from rejects where is_open"'
        )


def _declare_gaps(queries: QuerySession, export: Export) -> None:
    for gap in queries.rows("period_gaps"):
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


def _declare_unread_sources(month: Month, queries: QuerySession, export: Export) -> None:
    due_at = month.starts_at if month.name == this_month() else month.ends_at
    for row in with_configured(month.config, queries.rows("source_states")):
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


def _declare_missing_routed_jobs(queries: QuerySession, export: Export) -> None:
    for row in queries.rows("period_missing_routed_jobs"):
        text = f"No routed job has arrived for {counted(row['jobs'], 'CE job')} with usage."
        if row["is_open"]:
            export.problems.append(
                f"{text} See the view missing_routed_jobs, or accept a day's loss with: "
                f"condor-ledger resolve {row['example']} --note TEXT"
            )
        else:
            export.warnings.append(f"{text} That was accepted.")

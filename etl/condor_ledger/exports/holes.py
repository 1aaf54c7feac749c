"""Why the books may not hold all of a month's jobs. Neither format has a field to say so."""

from condor_ledger.catalog.holes import describe
from condor_ledger.exports.month import Month
from condor_ledger.exports.result import Export
from condor_ledger.periods import this_utc_month
from condor_ledger.transform.staleness import staleness


def declare_holes(month: Month, export: Export) -> None:
    export.is_early = month.name == this_utc_month()
    if export.is_early:
        export.warnings.append(f"{month.name} is not over. Export it again once it is.")
    stale = staleness(month.config, month.warehouse, month.manifest)
    export.problems += stale.problems
    export.warnings += stale.warnings
    with month.queries("days_in_reach") as queries:
        queries.supply_sources(month.config)
        for hole in queries.rows("period_holes"):
            export.is_early |= hole["kind"] == "unread_source"
            if hole["kind"] == "unread_source" and not hole["from_at"]:
                # For an export, it matters that nobody has read it since the month was due.
                hole["from_at"] = (
                    month.starts_at if month.name == this_utc_month() else month.ends_at
                )
            (export.problems if hole["is_open"] else export.warnings).append(describe(hole))

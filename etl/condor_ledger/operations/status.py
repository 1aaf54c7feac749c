"""The health of the books, for people and for monitoring."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from condor_ledger.catalog.holes import SOURCE_KINDS, all_holes, describe, finding_of
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.catalog.views import refresh_catalog
from condor_ledger.config.model import Config
from condor_ledger.config.schedule import MONTHLY_STEPS
from condor_ledger.config.tables.pledges import pledge_rows
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.loads import Stream
from condor_ledger.ledger.month_ends import read_month_ends
from condor_ledger.operations.billing import billing_state
from condor_ledger.operations.publishing import PublishingState, latest_due_month, publishing_state
from condor_ledger.operations.queues import counter_warnings, queue_problem
from condor_ledger.operations.unmatched import unmatched_host_patterns, unmatched_names
from condor_ledger.periods import add_months, months_between
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.staleness import staleness

Rows = list[dict[str, Any]]
# The model behind each part of the status.
_MODELS = {
    "sources": "source_states",
    "gaps": "open_gaps",
    "rejects": "open_rejects",
    "missing_routed_jobs": "open_missing_routed_jobs",
    "unscaled_hosts": "unscaled_usage",
    "unjoined_jobs": "unjoined_counts",
    "unmapped_usage": "largest_unmapped_usage",
    "disputes": "dispute_totals",
    "queues": "queue_states",
    "month_to_date": "month_to_date",
}


_GAP_KINDS = ("gap", "unread_file", "voided_jobs", "missing_jobs")


@dataclass
class Status:
    sources: Rows
    gaps: Rows
    rejects: Rows
    missing_routed_jobs: Rows
    unscaled_hosts: Rows
    unjoined_jobs: Rows
    unmapped_usage: Rows
    disputes: Rows
    queues: Rows
    month_to_date: Rows
    # Each job once. Disputes are no problems, since no owner may raise the site's alarm.
    disputed_jobs: int = 0
    disputed_core_hours: float = 0
    # The open rows of the view `holes`, one for each id.
    holes: Rows = field(default_factory=list)
    ending_allocations: Rows = field(default_factory=list)
    pledge_paces: Rows = field(default_factory=list)
    outdated_months: list[str] = field(default_factory=list)
    # What alerts tell of, each under a name that stays the same while it lasts.
    concerns: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _source_row(row: dict[str, Any], gaps: Counter[str], rejects: Counter[str]) -> dict[str, Any]:
    name = str(Stream(row["source"], row["schedd"]))
    held, interval = row["history_held_seconds"], row["run_interval_seconds"]
    return {
        "source": name,
        "is_configured": row["is_configured"],
        "last_success_at": row["last_success_at"],
        "newest_job_at": row["newest_job_at"],
        "open_gaps": gaps[name],
        "open_rejects": rejects[name],
        "history_held_hours": None if held is None else held / 3600,
        "run_interval_hours": None if interval is None else interval / 3600,
        "error": row["error"],
        "has_rotated": bool(row["has_rotated"]),
    }


def _source_problem(row: dict[str, Any], max_age_hours: float) -> str | None:
    if not row["is_configured"]:
        return None
    if row["error"]:
        return f"{row['source']} failed in the last run: {row['error']}"
    if row["last_success_at"] is None:
        return f"{row['source']} has never been read. Run: condor-ledger run"
    age_hours = (
        datetime.now(UTC) - row["last_success_at"].replace(tzinfo=UTC)
    ).total_seconds() / 3600
    if age_hours > max_age_hours:
        return (
            f"{row['source']} was last read {age_hours:,.0f} hours ago. Check the timer or the DAG."
        )
    return None


def _month_end_problems(config: Config, warehouse: Warehouse, closed: set[str]) -> dict[str, str]:
    """Months that the monthly job began and did not finish, or has missed since it last ran."""
    begun, problems = read_month_ends(warehouse), {}
    for month, record in sorted(begun.items()):
        again = f"condor-ledger monthly {month}"
        waiting = [step for step in MONTHLY_STEPS if step not in record.finished_steps]
        if month not in closed:
            problems[month] = f"The monthly job refused to close {month}. To see why, run: {again}"
        elif waiting and "close" not in waiting:
            problems[month] = f"The {waiting[0]} step of {month} is unfinished. Run: {again}"
    # Only a job that kept to its schedule can have missed a month.
    if any(record.was_scheduled for record in begun.values()):
        problems |= {
            month: f"The monthly job missed {month}. Run: condor-ledger monthly {month}"
            for month in months_between(add_months(max(begun), 1), latest_due_month(config))
            if month not in closed
        }
    return {f"month:{month}": text for month, text in problems.items()}


def _unclosed_months(config: Config, closed: set[str]) -> dict[str, str]:
    """For a site that closes its months by hand."""
    due = months_between(add_months(max(closed), 1), latest_due_month(config)) if closed else []
    return {f"month:{m}": f"{m} has not been closed. Run: condor-ledger close {m}" for m in due}


def _name_concerns(
    status: Status, config: Config, manifest: Manifest, apel: PublishingState, max_age_hours: float
) -> None:
    warehouse = Warehouse.open(config.warehouse)
    stale = staleness(config, warehouse, manifest)
    prices = billing_state(config, warehouse, manifest)
    closed = {entry.subject for entry in read_entries(warehouse, "close")}
    # A source is held to the age that the caller allows.
    holes = {f"hole:{h['hole_id']}": h for h in status.holes if h["kind"] not in SOURCE_KINDS}
    found = {
        **{f"source:{r['source']}": _source_problem(r, max_age_hours) for r in status.sources},
        **{f"queue:{r['source']}": queue_problem(r, max_age_hours) for r in status.queues},
        **{key: finding_of(hole) for key, hole in holes.items()},
        **_month_end_problems(config, warehouse, closed),
        **{f"rates:{number}": text for number, text in enumerate(prices.problems)},
        **apel.problems,
    }
    problems = {key: text for key, text in found.items() if text}
    status.problems = [*problems.values(), *stale.problems]
    status.ending_allocations, status.outdated_months = (
        prices.ending_allocations,
        apel.outdated_months,
    )
    status.warnings = [*stale.warnings, *unmatched_names(config, warehouse, manifest)]
    status.warnings += prices.unpriced + prices.allocation_warnings
    status.warnings += [*apel.warnings, *apel.skipped.values()]
    status.warnings += counter_warnings(config, warehouse, manifest, days=7)
    if not stale.rule_changes:
        status.warnings += unmatched_host_patterns(warehouse, manifest, Rules.read(config))
    allocations = {
        f"allocation:{row['project']}:{row['unit']}:{row['valid_from']}": f"{text} Tell its PI, or "
        f"grant more in {config.allocations}."
        for row, text in zip(prices.ending_allocations, prices.allocation_warnings, strict=True)
    }
    status.concerns = _unclosed_months(config, closed) | apel.skipped | problems | allocations
    status.concerns |= {key: describe(hole) for key, hole in holes.items()}


def read_status(config: Config, max_age_hours: float, *, may_write: bool = True) -> Status:
    warehouse = Warehouse.open(config.warehouse)
    manifest = built_manifest(warehouse)
    if may_write:
        refresh_catalog(warehouse)
    with QuerySession(warehouse, manifest, config.limits) as queries:
        queries.supply_sources(config)
        status = Status(**{part: queries.rows(model) for part, model in _MODELS.items()})  # type: ignore[arg-type]
        status.disputed_jobs, status.disputed_core_hours = queries.rows("all_disputes")[0].values()
        status.holes = [hole for hole in all_holes(queries) if hole["is_open"]]
        # A pledge table that cannot be read is the report's to complain of.
        with suppress(UsageError):
            pledges = pledge_rows(config.pledges)
            queries.supply("pledges", pledges)
            status.pledge_paces = queries.rows("pledge_paces") if pledges else []
    gaps = Counter(hole["source"] for hole in status.holes if hole["kind"] in _GAP_KINDS)
    rejects: Counter[str] = Counter()
    for row in status.rejects:
        rejects[row["load_id"].rpartition(":")[0]] += row["records"]
    status.sources = [_source_row(row, gaps, rejects) for row in status.sources]
    status.queues = [row for row in status.queues if config.source(row.pop("section")).queue]
    apel = publishing_state(config, warehouse, manifest, may_write=may_write)
    _name_concerns(status, config, manifest, apel, max_age_hours)
    return status

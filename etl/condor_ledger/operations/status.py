"""The health of the books, for people and for monitoring."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from condor_ledger.catalog.holes import span_text
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.catalog.views import refresh_catalog, unbuilt_loads
from condor_ledger.config.model import Config
from condor_ledger.ledger.loads import Stream
from condor_ledger.sources.streams import with_configured
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted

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
}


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
    # Each job once. Disputes are no problems, since no owner may raise the site's alarm.
    disputed_jobs: int = 0
    disputed_core_hours: float = 0
    problems: list[str] = field(default_factory=list)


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


def read_status(config: Config, max_age_hours: float) -> Status:
    warehouse = Warehouse.open(config.warehouse)
    manifest = built_manifest(warehouse)
    refresh_catalog(warehouse)
    with QuerySession(warehouse, manifest, config.limits) as queries:
        status = Status(**{part: queries.rows(model) for part, model in _MODELS.items()})  # type: ignore[arg-type]
        status.disputed_jobs, status.disputed_core_hours = queries.rows("all_disputes")[0].values()
    gaps = Counter(gap["load_id"].rpartition(":")[0] for gap in status.gaps)
    rejects: Counter[str] = Counter()
    for row in status.rejects:
        rejects[row["load_id"].rpartition(":")[0]] += row["records"]
    status.sources = [
        _source_row(row, gaps, rejects) for row in with_configured(config, status.sources)
    ]
    status.problems = [
        *filter(None, (_source_problem(row, max_age_hours) for row in status.sources)),
        *(f"Gap {g['gap_id']}, {span_text(g)}: {g['cause']}." for g in status.gaps),
        *(
            f"Gap {row['gap_id']}: no routed job for {counted(row['jobs'], 'CE job')} with usage, "
            f"such as {row['example']}."
            for row in status.missing_routed_jobs
        ),
        *(
            f"Load {row['load_id']} rejected {counted(row['records'], 'record')}: {row['reason']}"
            for row in status.rejects
        ),
    ]
    if waiting := unbuilt_loads(warehouse):
        status.problems.append(
            f"{counted(waiting, 'load')} still to be built. Run: condor-ledger run"
        )
    return status

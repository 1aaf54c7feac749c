"""The health of the books, for people and for monitoring."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from condor_ledger.catalog.holes import span_text
from condor_ledger.catalog.views import open_views, unbuilt_loads
from condor_ledger.config.model import Config
from condor_ledger.ledger.loads import Stream
from condor_ledger.sources.streams import with_configured
from condor_ledger.storage import database
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted

Rows = list[dict[str, Any]]
_QUERIES = {
    "sources": "from sources order by source, schedd",
    "gaps": "select * exclude (note, is_open) from gaps where is_open order by found_at, gap_id",
    "rejects": """select load_id, count(*) as records, mode(reason) as reason
                  from rejects where is_open group by load_id order by load_id""",
    "missing_routed_jobs": """select gap_id, count(*) as jobs, min(global_job_id) as example
                              from missing_routed_jobs where is_open group by all order by all""",
    "unscaled_hosts": """select host, sum(unscaled_core_hours) as core_hours, max(ended_at) as last_run_at
                         from job_runs where unscaled_core_hours > 0
                         group by host order by 2 desc, host""",
    "unjoined_jobs": """select ce, reason, count(*) as jobs, min(ended_at) as oldest_at
                        from unjoined_jobs group by all order by jobs desc, ce, reason""",
    "unmapped_usage": """select owner, accounting_group, sum(core_hours) as core_hours
                         from unmapped_usage where core_hours > 0
                         group by all order by 3 desc, owner limit 100""",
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
    with closing(open_views(warehouse, "\n".join(_QUERIES.values()), config.limits)) as views:
        status = Status(**{name: database.rows(views, query) for name, query in _QUERIES.items()})  # type: ignore[arg-type]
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

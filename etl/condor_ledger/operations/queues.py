"""What `run` and `status` say of the queues."""

from datetime import UTC, datetime, timedelta

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted


def counter_warnings(
    config: Config, warehouse: Warehouse, manifest: Manifest, days: int
) -> list[str]:
    """The schedds whose own counters show jobs, in the last `days`, that nothing else does."""
    if not any(source.queue is True for source in config.sources.values()):
        return []
    today = datetime.now(UTC).date()
    with QuerySession(warehouse, manifest, config.limits, "days_around_period") as queries:
        queries.supply_period(today - timedelta(days=days), today)
        rows = queries.rows("unseen_jobs")
    return [
        f"By the counters of {row['source']}, up to {counted(row['jobs'], 'job')} that no reading "
        f"saw left its queue between {row['from_at']:%Y-%m-%d %H:%M} and "
        f"{row['until_at']:%Y-%m-%d %H:%M} UTC, and reached no history. Submissions that were "
        "aborted count too. See the view schedd_counters."
        for row in rows
    ]


def queue_problem(row: Row, max_age_hours: float) -> str | None:
    """For a row of queue_states."""
    if row["error"]:
        return f"The queue of {row['source']} failed in the last poll: {row['error']}"
    if row["seen_at"] is None:
        return None
    age_hours = (datetime.now(UTC) - row["seen_at"].replace(tzinfo=UTC)) / timedelta(hours=1)
    if age_hours > max_age_hours:
        return (
            f"The latest reading of the queue of {row['source']} is {age_hours:,.0f} hours old. "
            "Check what polls it, or writes its file."
        )
    return None

"""The verdict, with the figures that people and monitoring read beside it."""

from collections import Counter
from dataclasses import dataclass, field

from condor_ledger.books import Books
from condor_ledger.gate.distrust import remembered_rows
from condor_ledger.health.verdict import Verdict
from condor_ledger.ledger.loads import Stream
from condor_ledger.sqlmodels.session import Row

Rows = list[Row]
# The model behind each part of the status.
_MODELS = {
    "gaps": "open_gaps",
    "rejects": "open_rejects",
    "missing_routed_jobs": "open_missing_routed_jobs",
    "unscaled_hosts": "unscaled_usage",
    "unjoined_jobs": "unjoined_counts",
    "unmapped_usage": "largest_unmapped_usage",
    "disputes": "disputes_by_flag",
    "month_to_date": "month_to_date",
    "ending_allocations": "ending_allocations",
}
_GAP_KINDS = ("gap", "unread_file", "voided_jobs", "missing_jobs")


@dataclass
class Status:
    """Books that cannot be read have no figures."""

    sources: Rows = field(default_factory=list)
    gaps: Rows = field(default_factory=list)
    rejects: Rows = field(default_factory=list)
    missing_routed_jobs: Rows = field(default_factory=list)
    unscaled_hosts: Rows = field(default_factory=list)
    unjoined_jobs: Rows = field(default_factory=list)
    unmapped_usage: Rows = field(default_factory=list)
    disputes: Rows = field(default_factory=list)
    queues: Rows = field(default_factory=list)
    month_to_date: Rows = field(default_factory=list)
    charges_to_date: float = 0
    # Each job once.
    disputed_jobs: int = 0
    disputed_core_hours: float = 0
    # The open rows of the view `holes`, one for each id.
    holes: Rows = field(default_factory=list)
    ending_allocations: Rows = field(default_factory=list)
    pledge_paces: Rows = field(default_factory=list)
    outdated_months: list[str] = field(default_factory=list)


def _source_row(row: Row, gaps: Counter[str], rejects: Counter[str]) -> Row:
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


def read_status(books: Books, verdict: Verdict) -> Status:
    status = Status(
        queues=verdict.queues, holes=verdict.open_holes, pledge_paces=verdict.pledge_paces
    )
    if not verdict.is_whole:
        return status
    with books.queries() as queries:
        for part, model in _MODELS.items():
            # Most sites have none, and the verdict has seen that.
            if part != "ending_allocations" or verdict.of_kind("allocation"):
                setattr(status, part, queries.rows(model))
        for row in queries.rows("all_disputes"):
            status.disputed_jobs, status.disputed_core_hours = row.values()
    config = books.config
    if config.is_billed:
        months = remembered_rows(books, "month_charges", "priced_days", remembers=False)
        status.charges_to_date = sum(
            float(r["amount"]) for r in months if r["month"] == config.this_month
        )
    if config.billing_tables and not (config.pledges or books.manifest.totals().hepspec_hours):
        # A campus without scores accounts in core-hours and money.
        status.unscaled_hosts = []
    gaps = Counter(hole["source"] for hole in status.holes if hole["kind"] in _GAP_KINDS)
    rejects: Counter[str] = Counter()
    for row in status.rejects:
        rejects[row["load_id"].rpartition(":")[0]] += row["records"]
    status.sources = [_source_row(row, gaps, rejects) for row in verdict.sources]
    status.outdated_months = verdict.outdated_months
    return status

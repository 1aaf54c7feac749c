"""Everything that the books say about one job, from its ads to its HEPSPEC-hours."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from condor_ledger.books import Books
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.errors import UsageError
from condor_ledger.sqlmodels.session import Row

_MOST_JOBS = 20


@dataclass
class Explanation:
    job: Row
    ce_job: Row | None
    runs: list[Row]
    # Each stored ad of the job and of its CE job, and each later sighting.
    copies: list[Row]
    host_scores: list[Row]
    disputes: list[Row]


@dataclass
class Matches:
    jobs: list[Explanation]
    # CE jobs that match, and that no stored job was routed from.
    lone_ce_jobs: list[Row]
    not_shown: int
    # Jobs that were seen in a queue, and that no history has given.
    unfinished_jobs: list[Row]


def _seek(queries: QuerySession, **known: object) -> list[Row]:
    """Set the sought job, and narrow the period to the days of its copies, which it returns."""
    queries.supply_row("sought_job", **known)
    copies = queries.rows("sought_copies")
    days = [
        queries.calendar.day_of(each["recorded_at"]) for each in copies if each["kind"] == "job"
    ]
    # A job whose end is in dispute is on another day than its copies claim.
    days += queries.column("sought_corrected_days") if days else []
    queries.supply_period(min(days, default=date.min), max(days, default=date.max))
    return copies


def _explain(queries: QuerySession, job: Row) -> Explanation:
    copies = _seek(queries, global_job_id=job["global_job_id"], queued_at=job["queued_at"])
    runs = [run for run in queries.rows("sought_runs") if run["ad_hash"] == job["ad_hash"]]
    disputes = [row for row in queries.rows("sought_disputes") if row["ad_hash"] == job["ad_hash"]]
    ce_job = None
    if ce_id := job["ce_job_id"]:
        _seek(queries, global_job_id=ce_id)
        # Ids without a time part can repeat.
        ce_job = min(
            queries.rows("sought_ce_jobs"),
            key=lambda row: abs((row["queued_at"] or row["ended_at"]) - job["queued_at"]),
        )
        ce_copies = _seek(queries, global_job_id=ce_id, queued_at=ce_job["queued_at"])
        copies += [copy | {"kind": f"CE {copy['kind']}"} for copy in ce_copies]
    return Explanation(job, ce_job, runs, copies, queries.rows("host_scores"), disputes)


def explain(books: Books, job_id: str) -> Matches:
    """`job_id` is a GlobalJobId or a cluster.proc, of a job or of the CE job it came from."""
    job_id = job_id.strip().strip('"')
    with books.queries("days_of_period") as queries:
        if short := re.fullmatch(r"(\d{1,15})(?:\.(\d{1,15}))?", job_id):
            _seek(queries, cluster_id=int(short[1]), proc_id=int(short[2] or 0))
        else:
            _seek(queries, global_job_id=job_id)
        unfinished = queries.rows("sought_unfinished_jobs")[:_MOST_JOBS]
        jobs, lone = queries.rows("sought_jobs"), []
        for ce_job in queries.rows("sought_ce_jobs")[:_MOST_JOBS]:
            since = (ce_job["queued_at"] or ce_job["ended_at"]) - timedelta(days=2)
            queries.supply_row("sought_job", global_job_id=ce_job["global_job_id"])
            queries.supply_period(since.date(), date.max)
            routed = queries.rows("sought_routed_jobs")
            jobs += [job for job in routed if job not in jobs]
            lone += [] if routed else [ce_job]
        if not (jobs or lone or unfinished):
            raise UsageError(
                f"No job {job_id!r} is in the ledger. Give a GlobalJobId or a cluster.proc. "
                "A job arrives with the first run after it leaves the queue."
            )
        shown = [_explain(queries, job) for job in jobs[:_MOST_JOBS]]
    return Matches(shown, lone, len(jobs[_MOST_JOBS:]), unfinished)

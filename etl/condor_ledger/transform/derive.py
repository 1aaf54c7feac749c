"""Applies the accounting rules in sql/build to one batch of days."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from math import ceil

import pyarrow as pa

from condor_ledger.ledger import closings
from condor_ledger.resources import sql_text
from condor_ledger.storage import database
from condor_ledger.transform.session import BuildSession, sharing_days

_STEPS = [
    "winners",
    "described_ads",
    "job_facts",
    "ce_links",
    "attributions",
    "earlier_runs",
    "runs",
    "ad_scores",
    "scored_runs",
]
_SQL_TYPES = {"text": "text", "number": "double", "integer": "bigint", "boolean": "boolean"}
_ALL_DATES = (0, 2**40)
# Batches are planned from estimates, and one more stretch has a fixed cost.
_BATCH_TOLERANCE = 1.15


def derived_pieces(bench: BuildSession, days: Sequence[date]) -> Iterator[tuple[str, pa.Table]]:
    """The rows of each daily table, in pieces that fit in memory and follow each other in time."""
    bench.store("batch_days", pa.table({"day": pa.array(days, pa.date32())}))
    on_days = bench.ledger_scan("job", sharing_days("days", "from batch_days"))
    bench.run(f"""create or replace view batch_ads as
                  from {on_days} where utc_day(record_date) in (from batch_days)""")
    is_closed = _select_closed_months(bench, days)
    for number, (first_date, end_date) in enumerate(pairwise(_cuts(bench))):
        bench.run(f"""create or replace view day_ads as
                      from batch_ads where record_date >= {first_date} and record_date < {end_date}""")
        _select_related_ads(bench)
        for step in _STEPS:
            bench.step(f"build/{step}")
        jobs = _with_promoted_columns(bench, sql_text("build/jobs"))
        if is_closed:
            keep = (
                "insert into current_lines"
                if number
                else "create or replace table current_lines as"
            )
            bench.run(f"{keep} with jobs as ({jobs}) {sql_text('build/book_lines')}")
        yield "jobs", bench.table(jobs)
        for name in ("job_runs", "ce_jobs"):
            yield name, bench.table(sql_text(f"build/{name}"))
    if is_closed:
        _select_booked_lines(bench, days)
        yield "adjustments", bench.table(sql_text("build/adjustments"))


def _cuts(bench: BuildSession) -> list[int]:
    """Dates that cut a batch into even stretches, if a large day makes it outgrow the memory."""
    most = bench.budget.batch_jobs * _BATCH_TOLERANCE
    in_files = f"""select coalesce(sum(rows), 0) from files
                   where kind = 'job' and {sharing_days("days", "from batch_days")}"""
    # The index rules out most batches, with no file opened.
    may_be_large = bench.column(in_files)[0] > most
    count = bench.column("select count(*) from batch_ads")[0] if may_be_large else 0
    if count <= most:
        return list(_ALL_DATES)
    pieces = ceil(count / bench.budget.batch_jobs)
    shares = [number / pieces for number in range(1, pieces)]
    (inner,) = bench.column(f"select quantile_disc(record_date, {shares}) from batch_ads")
    return sorted({*_ALL_DATES, *inner})


def _select_related_ads(bench: BuildSession) -> None:
    """Name the ledger files that each step reads, which the index narrows down."""
    bench.step("build/wanted_jobs")
    routed = "from wanted_jobs where routed_from_job_id is not null"
    bench.ledger_view(
        "ce_ads",
        "job",
        f"""list_has_any(schedds, (select list(schedd) from ce_schedds))
            and last_record_date >= (select min(q_date) - 300 {routed})
            and first_queued_date <= (select max(q_date) + 300 {routed})""",
    )
    bench.step("build/wanted_ce_jobs")
    bench.run(
        "create or replace table born_days as select distinct utc_day(born_date) from wanted_jobs"
    )
    bench.ledger_view("related_ads", "job", sharing_days("born_days", "from born_days"))
    bench.ledger_view("epoch_ads", "epoch", sharing_days("born_days", "from born_days"))


def _with_promoted_columns(bench: BuildSession, jobs: str) -> str:
    promoted = ", ".join(
        f"try_cast(ad_attr(ad, {database.quoted(column.attribute)}) as {_SQL_TYPES[column.type]})"
        f" as {database.identifier(name)}"
        for name, column in bench.rules.config.columns.items()
    )
    if not promoted:
        return jobs
    bench.run(f"""create or replace table promoted as
                  select ad_hash, {promoted} from day_ads semi join winners using (load_id, ad_hash)""")
    return f"from ({jobs}) left join (select distinct * from promoted) using (ad_hash)"


def _select_closed_months(bench: BuildSession, days: Sequence[date]) -> bool:
    """Whether to derive adjustments: for a closed month, or with no days to learn their columns."""
    entries = closings.closings_in(bench.index.entries)
    months = {entry.subject for entry in entries} & {day.isoformat()[:7] for day in days}
    bench.store("closed_months", pa.table({"month": pa.array(sorted(months), pa.string())}))
    return bool(months) or not days


def _select_booked_lines(bench: BuildSession, days: Sequence[date]) -> None:
    scans = [
        bench.scan([entry.attachments[name].path], pa.table({}))
        for entry in closings.closings_in(bench.index.entries)
        if not closings.days_of([entry]).isdisjoint(days)
        for name in (closings.JOB_LINES, closings.ADJUSTMENT_LINES)
    ]
    columns = ", ".join(bench.column("select column_name from (describe current_lines)"))
    lines = [
        f"select {columns} from {scan} where ended_at::date in (from batch_days)" for scan in scans
    ]
    booked = " union all ".join(["from current_lines where false", *lines])
    bench.run(f"create or replace view booked_lines as {booked}")

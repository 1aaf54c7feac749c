"""Applies the accounting rules in sql/build to one batch of days."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from condor_ledger.resources import sql_text
from condor_ledger.warehouse import closings, database
from condor_ledger.warehouse.workbench import Workbench, sharing_days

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
# Each table's day, and the order of its rows, which makes equal inputs give equal files.
_ORDER = {
    "jobs": "ended_at, ad_hash",
    "job_runs": "job_ended_at, ad_hash, run_number",
    "ce_jobs": "ended_at, ad_hash",
    "adjustments": "ended_at, global_job_id, jobs, cause",
}
_SQL_TYPES = {"text": "text", "number": "double", "integer": "bigint", "boolean": "boolean"}
_MICROSECONDS_PER_DAY = 86_400 * 10**6


def prepare_batch(bench: Workbench, days: Sequence[date]) -> dict[str, str]:
    """Run the steps that the tables share, and return the query of each daily table."""
    bench.store("batch_days", pa.table({"day": pa.array(days, pa.date32())}))
    _select_ads(bench)
    for step in _STEPS:
        bench.step(f"build/{step}")
    queries = {name: sql_text(f"build/{name}") for name in _ORDER}
    queries["jobs"] = _with_promoted_columns(bench, queries["jobs"])
    if not _select_booked_lines(bench, days, queries["jobs"]) and days:
        del queries["adjustments"]
    return queries


def _select_ads(bench: Workbench) -> None:
    """Name the ledger files that each step reads, which the index narrows down."""
    on_days = bench.ledger_scan("job", sharing_days("days", "from batch_days"))
    bench.run(f"""create or replace view day_ads as
                  from {on_days} where utc_day(record_date) in (from batch_days)""")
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


def _with_promoted_columns(bench: Workbench, jobs: str) -> str:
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


def _select_booked_lines(bench: Workbench, days: Sequence[date], jobs: str) -> bool:
    """Set up what adjustments.sql compares. False if no closed month is among the days."""
    entries = closings.closings_in(bench.index.entries)
    months = {entry.subject for entry in entries} & {day.isoformat()[:7] for day in days}
    if days and not months:
        return False
    bench.store("closed_months", pa.table({"month": pa.array(sorted(months), pa.string())}))
    bench.run(f"""create or replace table current_lines as
                  with jobs as ({jobs}) {sql_text("build/book_lines")}""")
    scans = [
        bench.scan([entry.attachments[name].path], pa.table({}))
        for entry in entries
        if not closings.days_of([entry]).isdisjoint(days)
        for name in (closings.JOB_LINES, closings.ADJUSTMENT_LINES)
    ]
    columns = ", ".join(bench.column("select column_name from (describe current_lines)"))
    lines = [
        f"select {columns} from {scan} where ended_at::date in (from batch_days)" for scan in scans
    ]
    booked = " union all ".join(["from current_lines where false", *lines])
    bench.run(f"create or replace view booked_lines as {booked}")
    return True


def rows_by_day(bench: Workbench, name: str, query: str) -> Iterator[tuple[date, pa.Table]]:
    """A table's rows in their fixed order, one day at a time."""
    day_column = _ORDER[name].partition(",")[0]
    result = bench.connection.sql(f"from ({query}) order by {_ORDER[name]}")
    pieces: list[pa.RecordBatch] = []
    current = 0
    for batch in result.to_arrow_reader(2**15):
        days = batch[day_column].cast(pa.int64()).to_numpy() // _MICROSECONDS_PER_DAY
        starts = [0, *(np.flatnonzero(np.diff(days)) + 1).tolist()]
        for start, end in zip(starts, [*starts[1:], len(days)], strict=True):
            if pieces and days[start] != current:
                yield _whole_day(current, pieces)
            current = int(days[start])
            pieces.append(batch[start:end])
    if pieces:
        yield _whole_day(current, pieces)


def _whole_day(number: int, pieces: list[pa.RecordBatch]) -> tuple[date, pa.Table]:
    table = pa.Table.from_batches(pieces).combine_chunks()
    pieces.clear()
    return date.fromordinal(date(1970, 1, 1).toordinal() + number), table

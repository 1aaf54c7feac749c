"""Which days a build must derive again, given what came or went since the last one."""

from datetime import date

import pyarrow as pa

from condor_ledger.resources import sql_text
from condor_ledger.storage.manifest import Manifest
from condor_ledger.transform.session import BuildSession, sharing_days


def mark_changed_files(bench: BuildSession, built: Manifest) -> None:
    """Add `is_changed` to files: the file is new since that build, or has been voided since."""
    heads = {"stream": list(built.heads), "built": [head.number for head in built.heads.values()]}
    bench.store("heads", pa.table(heads, pa.schema({"stream": pa.string(), "built": pa.int64()})))
    voided = [e.subject for e in bench.index.entries[built.entry_count :] if e.kind == "void"]
    bench.run(
        """create or replace table files as
           select files.*, number > coalesce(built, 0) or list_contains(?::text[], load_id) as is_changed
           from files left join heads using (stream)""",
        [voided],
    )


def all_days(bench: BuildSession) -> set[date]:
    return set(
        bench.column("select distinct unnest(days) from files where kind = 'job' and not is_voided")
    )


def days_of_changed_ads(bench: BuildSession) -> set[date]:
    """The days of every copy of a changed job, and of the jobs routed from it."""
    if not bench.column("select 1 from files where is_changed and kind in ('job', 'epoch')"):
        return set()
    jobs = bench.ledger_scan("job", "is_changed", with_voided=True)
    epochs = bench.ledger_scan("epoch", "is_changed", with_voided=True)
    bench.run(f"""create view changed_ads as
                  select global_job_id from {jobs} union all select global_job_id from {epochs}""")
    born = "select unnest(born_days) from files where is_changed and kind in ('job', 'epoch')"
    related = f"(is_changed or not is_voided) and {sharing_days('born_days', born)}"
    bench.ledger_view("related_ads", "job", related, with_voided=True)
    bench.step("changes/touched_copies")
    days = set(bench.column("select distinct utc_day(record_date) from touched_copies"))

    bench.run("""create table touched_ce_copies as
                 from touched_copies where schedd_of(global_job_id) in (select schedd from ce_schedds)""")
    in_reach = """has_routed_jobs
        and last_record_date >= (select min(q_date) - 86400 from touched_ce_copies)
        and first_queued_date <= (select max(record_date) + 300 from touched_ce_copies)"""
    bench.ledger_view("routed_ads", "job", in_reach)
    return days | set(bench.column(sql_text("changes/routed_days")))


def days_of_changed_scores(
    bench: BuildSession,
    built: Manifest,
    host_table: pa.Table,
    machine_spans: pa.Table,
    skipped: set[date],
) -> set[date]:
    """The days, other than the `skipped`, with runs that the built scores no longer fit."""
    bench.store("built_host_table", host_table)
    bench.store("built_machine_spans", machine_spans)
    bench.step("changes/changed_scores")
    (first_day,) = bench.column("""
        select least(
            (select min(valid_from) from changed_rows),
            (select utc_day(min(from_date)) from changed_periods)
        )
    """)
    paths = [
        day.parts["job_runs"].path
        for name, day in built.days.items()
        if first_day and "job_runs" in day.parts and name >= first_day.isoformat()
        if date.fromisoformat(name) not in skipped
    ]
    if not paths:
        return set()
    bench.run(f"create view built_runs as from {bench.scan(paths, pa.table({}))}")
    return set(bench.column(sql_text("changes/rescored_days")))

"""The small derived tables, which are one file each."""

from collections.abc import Callable

import pyarrow as pa

from condor_ledger.ledger.closings import closings_in, closings_table
from condor_ledger.resources import sql_text
from condor_ledger.transform.session import BuildSession, sharing_days

Built = Callable[[str], pa.Table | None]

_CE_OPENINGS = """
    select ce, min(list_min(days)) as first_day
    from (select days, lower(unnest(schedds)) as schedd from files where has_routed_jobs and not is_voided)
    join ce_routes using (schedd)
    group by ce
    order by ce
"""


def _open_gaps(bench: BuildSession) -> pa.Table:
    bench.step("build/raw_gaps")
    gaps = "from raw_gaps"
    if bench.column("select 1 from raw_gaps limit 1"):
        bounds = "select unnest([after_job_id, before_job_id]) as id from raw_gaps"
        # An id without a time part could be in any file.
        born = f"select utc_day(id_date(id)) from ({bounds})"
        is_timeless = f"exists (from ({bounds}) where id is not null and id_date(id) is null)"
        near = f"{is_timeless} or {sharing_days('born_days', born)}"
        columns = "global_job_id, record_date, input, origin, load_id"
        bench.run(f"""create view held_jobs as
                      select {columns}, true as is_stored from {bench.ledger_scan("job", near)}
                      union all select {columns}, false from {bench.ledger_scan("sighting", near)}""")
        gaps += f" anti join ({sql_text('build/covered_gaps')}) using (gap_id)"
    return bench.table(f"{gaps} order by gap_id")


def _settled_rejects(bench: BuildSession, built: pa.Table | None) -> pa.Table:
    """The rejected jobs that have a whole copy, looked at again only for changed days."""
    bench.run(
        """create table reject_days as
           select unnest(born_days) as day from files where kind = 'reject'
           intersect
           select unnest(born_days) from files where kind in ('job', 'reject') and (is_changed or ?)""",
        [built is None],
    )
    if built is not None and not bench.column("from reject_days limit 1"):
        return built
    on_days = sharing_days("born_days", "from reject_days")
    rejects, jobs = bench.ledger_scan("reject", on_days), bench.ledger_scan("job", on_days)
    found = f"""select distinct global_job_id, born_date from {rejects} as rejects
                semi join {jobs} as jobs using (global_job_id, born_date)"""
    if built is not None:
        bench.store("built_settled", built)
        found += " union from built_settled where utc_day(born_date) not in (from reject_days)"
    return bench.table(f"from ({found}) order by all")


def side_tables(bench: BuildSession, built: Built) -> dict[str, pa.Table]:
    """`built` gives a table of the last build, if that can be extended."""
    entries = bench.index.entries
    notes = {entry.subject: entry.note for entry in entries if entry.kind == "resolve"}
    columns = {"subject": list(notes), "note": list(notes.values())}
    return {
        "load_index": bench.index.loads,
        "file_index": bench.index.files,
        "voided": bench.table("from voided order by all"),
        "resolutions": pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))),
        "closings": closings_table(closings_in(entries)),
        "gaps": _open_gaps(bench),
        "settled_rejects": _settled_rejects(bench, built("settled_rejects")),
        "ce_openings": bench.table(_CE_OPENINGS),
        "host_table": bench.table("from host_table order by line"),
        "machine_spans": bench.table("from machine_spans order by host, first_date"),
        "capacity": bench.table(sql_text("build/capacity")),
    }

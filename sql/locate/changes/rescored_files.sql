-- One row per built file of runs that a changed score may apply to.
select path
from built_run_files
where day >= least(
    (select min(valid_from) from changed_host_rows),
    (select utc_day(min(from_unix)) - 1 from changed_score_spans)
)

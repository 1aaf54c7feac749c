-- One row per run and day that it touched, with that day's share of the run.
select
    day,
    global_job_id,
    run_number,
    schedd,
    owner,
    vo,
    project,
    host,
    is_offsite,
    share_of_day(started_at, ended_at, day) as share,
    share * columns('_hours$'),
    suspended_share
from (select *, unnest(days_of_run(started_at, ended_at)) as day from job_runs)

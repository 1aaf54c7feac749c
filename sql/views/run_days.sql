-- One row per run and UTC day that it touched, with that day's share of the run.
select
    midnight::date as day,
    global_job_id,
    run_number,
    schedd,
    owner,
    vo,
    project,
    host,
    is_offsite,
    share_of_day(started_at, ended_at, midnight) as share,
    share * columns('_hours$'),
    suspended_share
from (select *, unnest(midnights_of(started_at, ended_at)) as midnight from job_runs)

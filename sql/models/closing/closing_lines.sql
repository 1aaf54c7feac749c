-- One row per job, with what a closing freezes of it.
select
    global_job_id,
    ended_at,
    schedd,
    owner,
    vo,
    project,
    ce,
    is_offsite,
    jobs.cpu_hours is not null as is_timed,
    1::bigint as jobs,
    coalesce(columns('_hours$'), 0)
from jobs

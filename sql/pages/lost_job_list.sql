-- One row per chosen job that left its queue and reached no history.
select
    global_job_id as job, owner, vo, project, host, seen_at as last_seen_at, core_hours as core_hours_so_far
from chosen_missing_jobs
order by seen_at desc, global_job_id

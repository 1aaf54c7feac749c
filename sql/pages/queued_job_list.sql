-- One row per chosen job in a queue.
select
    global_job_id as job, status, owner, vo, project, host, cores, gpus, seen_at,
    core_hours as core_hours_so_far
from chosen_queued_jobs
order by core_hours desc, global_job_id

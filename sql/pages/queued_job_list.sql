-- One row per job in a queue that has the sought id, VO and project.
select global_job_id as job, status, owner, vo, project, host, seen_at, core_hours as core_hours_so_far
from chosen_queued_jobs
order by core_hours desc, global_job_id
limit 500

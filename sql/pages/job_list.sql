-- One row per job of the page.
select
    global_job_id, ended_at, owner, vo, project, outcome, wall_seconds, cores, core_hours, hepspec_hours,
    host, exit_code, gpus, request_memory_mib, used_memory_mib, flags
from listed_jobs

-- One row per job of the page.
select
    global_job_id, ended_at, owner, vo, project, host, outcome, exit_code, cores, gpus, request_memory_mib,
    used_memory_mib, wall_seconds, core_hours, hepspec_hours, flags
from listed_jobs

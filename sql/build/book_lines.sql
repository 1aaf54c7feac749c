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
    1::bigint as jobs,
    core_hours,
    coalesce(cpu_hours, 0) as cpu_hours,
    gpu_hours,
    coalesce(hepspec_hours, 0) as hepspec_hours,
    unscaled_core_hours,
    useful_core_hours,
    wasted_core_hours
from jobs

-- One row per line of a closing's jobs.csv.
select
    audit_text(global_job_id) as global_job_id,
    audit_time(ended_at) as ended_at,
    audit_text(vo) as vo,
    audit_text(project) as project,
    audit_value(is_offsite) as is_offsite,
    audit_value(is_timed) as has_cpu_time,
    audit_hours(core_hours) as core_hours,
    audit_hours(cpu_hours) as cpu_hours,
    audit_hours(gpu_hours) as gpu_hours,
    audit_hours(hepspec_hours) as hepspec_hours,
    audit_hours(unscaled_core_hours) as unscaled_core_hours,
    audit_hours(useful_core_hours) as useful_core_hours,
    audit_hours(wasted_core_hours) as wasted_core_hours
from frozen_jobs

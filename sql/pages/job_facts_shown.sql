-- One row for the newest job with the sought id.
select
    global_job_id, owner, accounting_group, user_dn, vo, fqan, project, schedd, ce, ce_job_id, universe,
    outcome, exit_code, exit_signal, queued_at, started_at, ended_at, host, site, cores, gpus,
    request_memory_mib, used_memory_mib, holds, flags, core_hours, hepspec_hours, cpu_efficiency, wall_seconds
from chosen_jobs
order by ended_at desc
limit 1

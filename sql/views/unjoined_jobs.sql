-- One row per routed job that has no incoming ad. It is billed all the same.
select
    global_job_id,
    ce,
    routed_from_job_id,
    ended_at,
    month,
    core_hours,
    unjoined_reason(ce, flags) as reason
from stored.jobs
where routed_from_job_id is not null and ce_job_id is null and (is_billable or ce is not null)

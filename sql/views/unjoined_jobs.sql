-- One row per routed job that has no incoming ad. It is billed all the same.
select
    global_job_id,
    ce,
    routed_from_job_id,
    ended_at,
    month,
    core_hours,
    case
        when list_contains(flags, 'ambiguous_ce') then 'several CEs or CE jobs match'
        when ce is null then 'no CE routes to its schedd'
        else 'its CE ad has not arrived'
    end as reason
from stored.jobs
where routed_from_job_id is not null and ce_job_id is null

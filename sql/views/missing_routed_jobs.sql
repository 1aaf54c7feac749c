-- One row per CE job that shows usage, ended over a day ago, and has no routed job in the ledger.
with overdue as (
    select ce_jobs.*, coalesce(ce, schedd) || ':' || ended_at::date as gap_id
    from unrouted_ce_jobs as ce_jobs
    left join stored.ce_openings using (ce)
    where
        epoch(ended_at) < epoch(now()) - 86400
        -- A CE often keeps more history than its batch schedd did when the books were opened.
        and ended_at::date >= coalesce(ce_openings.first_day, date '1970-01-01')
)

select
    gap_id,
    ce,
    global_job_id,
    routed_to_job_id,
    ended_at,
    month,
    mirrored_wall_seconds,
    resolutions.note,
    -- On an access point, an owner can make such a job up, and must not hold up a closing with it.
    resolutions.note is null and is_from_batch_source is not true as is_open
from overdue
left join stored.resolutions on resolutions.subject = overdue.gap_id

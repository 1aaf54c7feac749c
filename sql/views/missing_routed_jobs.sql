-- One row per CE job that shows usage, ended over a day ago, and has no routed job in the ledger.
select
    coalesce(ce_jobs.ce, ce_jobs.schedd) || ':' || ce_jobs.ended_at::date as gap_id,
    ce_jobs.ce,
    ce_jobs.global_job_id,
    ce_jobs.routed_to_job_id,
    ce_jobs.ended_at,
    ce_jobs.month,
    ce_jobs.mirrored_wall_seconds,
    resolutions.note,
    -- On an access point, an owner can make such a job up, and must not hold up a closing with it.
    resolutions.note is null and ce_jobs.is_from_batch_source is not true as is_open
from ce_jobs
anti join stored.jobs on jobs.ce_job_id = ce_jobs.global_job_id
-- A routed job whose CE is unknown or ambiguous is billed all the same.
anti join (select * from stored.jobs where routed_from_job_id is not null and ce_job_id is null) as unjoined
    on unjoined.routed_from_job_id = job_id(ce_jobs.cluster_id, ce_jobs.proc_id)
    and was_queued_during(epoch(ce_jobs.queued_at), epoch(ce_jobs.ended_at), epoch(unjoined.queued_at))
    and coalesce(unjoined.ce = ce_jobs.ce, true)
left join stored.resolutions
    on resolutions.subject = coalesce(ce_jobs.ce, ce_jobs.schedd) || ':' || ce_jobs.ended_at::date
left join stored.ce_openings on ce_openings.ce = ce_jobs.ce
where
    ce_jobs.mirrored_wall_seconds > 0
    and epoch(ce_jobs.ended_at) < epoch(now()) - 86400
    -- A CE often keeps more history than its batch schedd did when the books were opened.
    and ce_jobs.ended_at::date >= coalesce(ce_openings.first_day, date '1970-01-01')

-- One row per CE job that shows usage, and has no routed job in the ledger.
select *
from unrouted_candidates as ce_jobs
anti join stored.jobs on jobs.ce_job_id = ce_jobs.global_job_id
-- A routed job whose CE is unknown or ambiguous is billed all the same.
anti join (select * from stored.jobs where routed_from_job_id is not null and ce_job_id is null) as unjoined
    on unjoined.routed_from_job_id = job_id(ce_jobs.cluster_id, ce_jobs.proc_id)
    and was_queued_during(epoch(ce_jobs.queued_at), epoch(ce_jobs.ended_at), epoch(unjoined.queued_at))
    and coalesce(unjoined.ce = ce_jobs.ce, true)

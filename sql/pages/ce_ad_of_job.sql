-- One row for the CE's ad of the sought job.
select global_job_id, ce, owner, status, queued_at, ended_at, routed_to_job_id, fqan, user_dn, token_issuer
from later_ce_jobs
where global_job_id in (select ce_job_id from chosen_jobs)
limit 1

-- One row per CE job that is the person's, or that one of their jobs was routed from.
-- materialized: table
select ce_job_id
from erasable_jobs as jobs
semi join named_records as named on named.global_job_id = jobs.global_job_id and named.owner = jobs.owner
where ce_job_id is not null
union
select jobs.global_job_id
from stored.ce_jobs as jobs
semi join named_records as named on named.global_job_id = jobs.global_job_id and named.owner = jobs.owner

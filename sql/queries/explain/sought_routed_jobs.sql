-- One row per job that was routed from the sought CE job.
select jobs.*
from jobs
semi join sought_job on sought_job.global_job_id = jobs.ce_job_id
order by ended_at

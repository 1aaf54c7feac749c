-- One row per job that was published, with the SubmitHost under which APEL holds it.
-- materialized: table
select month, global_job_id, min(submit_host) as published_submit_host
from held_jobs
group by month, global_job_id

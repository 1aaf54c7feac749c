-- One row per sought job that was seen in a queue, and that no history has given.
select jobs.*
from stored.unfinished_jobs as jobs
semi join sought_job as sought
    on sought.global_job_id in (jobs.global_job_id, jobs.ce_job_id)
    or (jobs.cluster_id = sought.cluster_id and jobs.proc_id = sought.proc_id)
order by jobs.global_job_id

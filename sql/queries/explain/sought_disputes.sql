-- One row per dispute of the sought job.
select *
from disputed_jobs
semi join sought_job using (global_job_id)
order by flag

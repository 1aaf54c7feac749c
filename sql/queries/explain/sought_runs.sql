-- One row per run of the sought job.
select *
from job_runs
semi join sought_job using (global_job_id)
order by run_number

-- One row per run of the sought job.
select *, book_day(ended_at) as run_day
from job_runs
semi join sought_job using (global_job_id)
order by run_number

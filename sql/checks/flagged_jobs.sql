-- warning: Some jobs claim impossible values, or contradict their other records. See the view disputed_jobs.
select global_job_id, flag
from disputed_jobs
order by core_hours_at_stake desc, global_job_id, flag

-- One row with the jobs that are to be erased.
select count(*) as jobs, min(ended_at) as first_ended_at, max(ended_at) as last_ended_at
from job_verdicts
where is_chosen

-- One row per CE and listed day with CE jobs whose routed job is missing.
select gap_id, count(*) as jobs, min(global_job_id) as example
from missing_routed_jobs
where is_open and ended_at::date in (select day from listed_days)
group by gap_id
order by gap_id

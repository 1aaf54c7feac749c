-- One row per CE and day with CE jobs whose routed job is missing, unless that was accepted.
-- only if: unrouted_ce_jobs
select gap_id, count(*) as jobs, min(global_job_id) as example
from missing_routed_jobs
where is_open
group by gap_id
order by gap_id

-- One row per CE, day in UTC and month with CE jobs whose routed job is missing.
-- only if: unrouted_ce_jobs
select
    gap_id as hole_id,
    'missing_routed_jobs' as kind,
    coalesce(min(ce), 'a CE') as source,
    min(ended_at) as from_at,
    max(ended_at) as until_at,
    count(*) as jobs,
    'one of them is ' || min(global_job_id) as cause
from missing_routed_jobs
where is_open or note is not null
group by gap_id, month

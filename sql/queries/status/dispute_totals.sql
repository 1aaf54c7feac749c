-- One row per kind of dispute, largest first.
select flag, count(*) as jobs, sum(core_hours_at_stake) as core_hours_at_stake, max(ended_at) as newest_at
from disputed_jobs
group by flag
order by core_hours_at_stake desc, flag

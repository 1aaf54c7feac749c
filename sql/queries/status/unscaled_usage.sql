-- One row per host of this site that ran work without a score, largest first.
select host, sum(unscaled_core_hours) as core_hours, max(ended_at) as last_run_at
from job_runs
where unscaled_core_hours > 0 and not is_offsite
group by host
order by sum(unscaled_core_hours) desc, host

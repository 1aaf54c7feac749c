-- One row per job in dispute. Its disputes concern the same hours, so the largest stands for all.
select ended_at, max(core_hours_at_stake) as core_hours_at_stake
from disputed_jobs
group by global_job_id, ad_hash, ended_at

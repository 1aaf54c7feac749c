-- One row per day and kind of dispute, and one without a flag in which each job counts once.
-- A job's disputes concern the same hours, so there the largest stands for all. A correction is none.
with disputes as (
    select end_day, flag, ended_at, core_hours_at_stake from stored.disputed_jobs where not is_correction
    union all
    select end_day, null, ended_at, max(core_hours_at_stake)
    from stored.disputed_jobs
    where not is_correction
    group by end_day, global_job_id, ad_hash, ended_at
)

select
    end_day,
    flag,
    count(*) as jobs,
    exact_sum(core_hours_at_stake)::double as core_hours_at_stake,
    max(ended_at) as newest_at
from disputes
group by end_day, flag

-- One row per flag of the chosen days.
-- materialized: table
select
    flag,
    count(distinct ad_hash) as jobs,
    bool_and(is_correction) as is_correction,
    sum(core_hours_at_stake) as core_hours_at_stake,
    max(ended_at) as newest_at
from disputed_jobs
semi join choice on book_day(ended_at) between first_day and last_day
group by flag
order by bool_and(disputed_jobs.is_correction), core_hours_at_stake desc, flag

-- One row per flag of the chosen days.
-- materialized: table
select
    flag,
    is_correction,
    count(*) as jobs,
    sum(core_hours_at_stake) as core_hours_at_stake,
    max(ended_at) as newest_at
from disputed_jobs
semi join choice on book_day(ended_at) between first_day and last_day
group by flag, is_correction
order by is_correction, core_hours_at_stake desc, flag

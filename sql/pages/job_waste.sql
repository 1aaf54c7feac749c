-- One row per cause of core-hours that led to no result.
select
    waste_cause(outcome, holds) as cause_of_waste,
    count(*) as jobs,
    sum(wasted_core_hours) as wasted_core_hours
from chosen_jobs
where chosen_jobs.wasted_core_hours > 0
group by all
order by wasted_core_hours desc, cause_of_waste

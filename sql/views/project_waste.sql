-- One row per month, project and cause of core-hours that led to no result.
select
    month,
    project,
    waste_cause(outcome, holds) as cause,
    count(*) as jobs,
    sum(wasted_core_hours) as wasted_core_hours
from stored.jobs
where jobs.wasted_core_hours > 0
group by all

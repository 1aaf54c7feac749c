-- One row per project that was ever booked or is listed: the listed ones first, and then the oldest.
select project
from (
    select project, true as is_listed, null::date as end_day from stored.projects
    union all
    select project, false, end_day from job_totals where project is not null
)
group by project
order by bool_or(is_listed) desc, min(end_day), project

-- One row: the number of chosen jobs, and the earliest day of which the chosen page can hold any.
with days as (
    select day, sum(jobs) as jobs, sum(sum(jobs)) over (order by day desc) as newer_jobs
    from chosen_usage
    group by day
)

select
    coalesce(sum(jobs), 0)::bigint as jobs,
    max(day) filter (newer_jobs >= (select page * page_rows from choice)) as first_day
from days

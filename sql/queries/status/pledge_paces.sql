-- One row per pledge that is in force, with the on-site work of the last whole days, running jobs included.
-- The books' first day is seldom whole, and under a week says too little.
with days as (
    select unnest(generate_series(
        greatest(first_day + 1, utc_now()::date - pace_days()), utc_now()::date - 1, interval 1 day
    ))::date as day
    from books_span
    where first_day is not null
),

pledged as (
    select day, lower(vo) as name, vo, 24 * hepspec as hours
    from days
    join pledges on day between valid_from and valid_to and hepspec > 0
),

done as (
    select work.day, coalesce(pledged.name, lower(project)) as name, sum(hepspec_hours) as hours
    from work_days as work
    left join pledged on pledged.day = work.day and pledged.name = lower(work.vo)
    where not is_offsite and work.day in (select day from days)
    group by all
)

select
    min(vo) as vo,
    count(*) as days,
    sum(pledged.hours) as pledged_hepspec_hours,
    coalesce(sum(done.hours), 0) as done_hepspec_hours
from pledged
left join done using (day, name)
group by name
having count(*) >= 7 and max(day) = utc_now()::date - 1
order by vo

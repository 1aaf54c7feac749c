-- One row per department, with its work in the period and on the same days a year before.
-- only if: stored.projects
with lines as (
    select
        department,
        day_lines.*,
        day >= first_day as is_now,
        day >= first_day - interval 1 year and day < (counted_until + 1) - interval 1 year as is_last_year
    from day_lines
    cross join period
    cross join report_window
    left join stored.projects using (project)
    where is_covered(vo, project)
)

select
    department,
    coalesce(sum(jobs) filter (is_now), 0) as jobs,
    coalesce(sum(core_hours) filter (is_now), 0) as core_hours,
    coalesce(sum(gpu_hours) filter (is_now), 0) as gpu_hours,
    coalesce(sum(lines.core_hours) filter (is_last_year), 0) as last_year_core_hours
from lines
where is_now or is_last_year
group by department
qualify count(department) over () > 0
order by department is null, core_hours desc, department

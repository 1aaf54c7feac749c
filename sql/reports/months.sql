-- One row per month of $months, with zeros for a month in which no job ended.
with used as (
    select strftime(day, '%Y-%m') as month, * from day_lines where is_covered(vo, project)
),

pledged as (
    select
        month,
        sum(pledged_hepspec_hours) as pledged_hepspec_hours,
        sum(hepspec_hours) as toward_pledge_hepspec_hours
    from pledge_months
    where is_covered(vo, null::text)
    group by month
)

select
    month,
    coalesce(sum(jobs), 0) as jobs,
    exact_sum(core_hours) as core_hours,
    exact_sum(cpu_hours) as cpu_hours,
    exact_sum(gpu_hours) as gpu_hours,
    case
        when sum(hepspec_hours) = 0 and sum(unscaled_core_hours) > 0 then null
        else exact_sum(hepspec_hours)
    end as hepspec_hours,
    exact_sum(unscaled_core_hours) as unscaled_core_hours,
    any_value(pledged_hepspec_hours) as pledged_hepspec_hours,
    any_value(toward_pledge_hepspec_hours) as toward_pledge_hepspec_hours
from (select unnest($months::text[]) as month)
left join used using (month)
left join pledged using (month)
group by month
order by month

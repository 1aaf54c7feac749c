-- One row per listed month, with zeros for a month in which no job ended.
with covered_days as (
    select strftime(day, '%Y-%m') as month, * from day_lines where is_covered(vo, project)
),

month_sums as (
    select month, coalesce(sum(jobs), 0) as jobs, exact_sum(columns('_hours$'))
    from listed_months
    left join covered_days using (month)
    group by month
),

pledge_totals as (
    select
        month,
        exact_sum(pledged_hepspec_hours) as pledged_hepspec_hours,
        exact_sum(delivered_hepspec_hours) as toward_pledge_hepspec_hours
    from pledges
    where is_covered(vo, vo)
    group by month
)

select * replace (known_hepspec_hours(hepspec_hours, unscaled_core_hours) as hepspec_hours)
from month_sums
left join pledge_totals using (month)
order by month

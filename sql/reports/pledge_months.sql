-- One row per VO or project and month with a pledge. Only on-site work that ended on a pledged day counts.
-- materialized: table
with days as (
    select unnest(generate_series(shown_from, counted_until, interval 1 day))::date as day
    from report_window
),

on_site as (
    select
        day,
        pledge_name as vo,
        sum(hepspec_hours) as hepspec_hours,
        sum(unscaled_core_hours) as unscaled_core_hours
    from pledge_days
    group by day, pledge_name
)

select
    strftime(days.day, '%Y-%m') as month,
    pledges.vo,
    exact_sum(24 * pledges.hepspec) as pledged_hepspec_hours,
    exact_sum(on_site.hepspec_hours) as hepspec_hours,
    exact_sum(on_site.unscaled_core_hours) as unscaled_core_hours
from days
join pledges on days.day between pledges.valid_from and pledges.valid_to and pledges.hepspec > 0
left join on_site on on_site.day = days.day and on_site.vo = lower(pledges.vo)
group by month, pledges.vo

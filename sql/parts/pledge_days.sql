-- One row per pledge and day, with the on-site work that counts toward it. A pledge names a VO or a project.
-- No job counts twice, so one whose VO has a pledge counts toward that alone.
with pledged as materialized (
    select day, vo, lower(vo) as name, hepspec * hours_of_day(day) as pledged_hepspec_hours
    from (select unnest(generate_series(first_day, last_day, interval 1 day))::date as day from pledge_span)
    join stored.pledge_table on day between valid_from and valid_to and hepspec > 0
),

delivered as (
    select
        work.day,
        coalesce(pledged.name, lower(project)) as name,
        exact_sum(hepspec_hours) as delivered_hepspec_hours,
        exact_sum(unscaled_core_hours) as unscaled_core_hours
    from delivered_days as work
    left join pledged on pledged.day = work.day and pledged.name = lower(work.vo)
    where not is_offsite
    group by all
)

select day, vo, pledged_hepspec_hours, delivered_hepspec_hours, unscaled_core_hours
from pledged
left join delivered using (day, name)

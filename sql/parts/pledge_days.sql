-- One row per pledge and day, with the on-site work that counts toward it.
with pledged as (
    select day, vo, lower(vo) as name, hepspec * hours_of_day(day) as pledged_hepspec_hours
    from (select unnest(generate_series(first_day, last_day, interval 1 day))::date as day from pledge_span)
    join stored.pledge_table on day between valid_from and valid_to and hepspec > 0
),

delivered as (
    select
        day,
        name,
        exact_sum(hepspec_hours) as delivered_hepspec_hours,
        exact_sum(unscaled_core_hours) as unscaled_core_hours
    from (
        select *, pledge_of(work.day, work.vo, work.project, work.is_offsite) as name
        from delivered_days as work
    )
    group by day, name
)

select day, vo, pledged_hepspec_hours, delivered_hepspec_hours, unscaled_core_hours
from pledged
left join delivered using (day, name)

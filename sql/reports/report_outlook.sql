-- One row per VO with a pledge in the month that is under way: where its pace so far leads.
-- The work counts up to the latest reading of a queue, or else up to the newest job.
with clock as (
    select
        date_trunc('month', book_today())::date as first_day,
        last_day(book_today()) as last_day,
        greatest(
            (select utc_time(max(seen_date)) from stored.queue_readings),
            (select max(last_ended_at) from period_lines)
        ) as known_until
),

pledged as (
    select
        lower(vo) as name,
        min(vo) as vo,
        min(greatest(valid_from, first_day)) as from_day,
        max(least(valid_to, last_day)) as to_day,
        sum(
            hepspec * epoch(
                day_start(least(valid_to, last_day) + 1) - day_start(greatest(valid_from, first_day))
            )
        ) / 3600 as hours
    from stored.pledge_table
    cross join clock
    where
        valid_from <= last_day and valid_to >= first_day and hepspec > 0
        and is_covered(vo, vo) and is_in_period(first_day)
    group by lower(vo)
),

pledged_work as (
    select *, lower(case when lower(vo) in (select name from pledged) then vo else project end) as pledge_name
    from reported_work_days
    where not is_offsite
),

done as (
    select name, round(exact_sum(hepspec_hours), 5)::double as hours
    from pledged
    left join pledged_work as work
        on pledged.name = work.pledge_name and work.day between from_day and to_day
    group by name
)

select
    vo,
    pledged.hours as pledged_hepspec_hours,
    done.hours as done_hepspec_hours,
    done.hours * epoch(day_start(to_day + 1) - day_start(from_day))
    / epoch(least(known_until, day_start(to_day + 1)) - day_start(from_day)) as projected_hepspec_hours
from pledged
join done using (name)
cross join clock
where known_until > day_start(from_day)
order by pledged_hepspec_hours desc, vo

-- One row per allocation that is valid in the period, with what was used by the end of each month.
with spans as (
    select
        allocations.*,
        least(period.last_day, valid_to, greatest(books_span.last_day, period.first_day)) as as_of,
        greatest(as_of - pace_days() + 1, valid_from, books_span.first_day) as pace_from
    from stored.allocations
    cross join period
    cross join books_span
    where valid_from <= period.last_day and valid_to >= period.first_day
),

days as materialized (
    select * from allocation_days join spans using (line) where end_day <= as_of
),

usage as (
    select
        line,
        max(used) as used,
        max(used) - coalesce(max(used) filter (end_day < pace_from), 0) as recently_used,
        min(end_day) filter (used >= amount) as exhausted_on
    from days
    group by line
),

months as (
    select line, list({month: month, used: used} order by month) as months
    from (select line, strftime(end_day, '%Y-%m') as month, max(used) as used from days group by all)
    group by line
)

select
    project,
    unit,
    amount as granted,
    coalesce(used, 0) as used,
    nullif(valid_from, date '0001-01-01') as valid_from,
    nullif(valid_to, date '9999-12-31') as valid_to,
    as_of,
    coalesce(exhausted_on, exhaustion_day(amount - used, recently_used, pace_from, as_of)) as last_day,
    case when last_day <= spans.valid_to then last_day end as runs_out_on,
    coalesce(months, []) as months
from spans
left join usage using (line)
left join months using (line)
order by project, unit != 'money', unit, spans.valid_from

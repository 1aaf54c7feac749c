-- One row per allocation: what is used and left, and when it runs out at the pace of the last 30 days.
with spans as (
    select
        allocations.*,
        least(books_span.last_day, valid_to) as as_of,
        greatest(as_of - pace_days() + 1, valid_from, books_span.first_day) as pace_from
    from stored.allocations
    cross join books_span
),

usage as (
    select
        line,
        max(used) as used,
        coalesce(max(used) filter (end_day <= as_of), 0) - coalesce(max(used) filter (end_day < pace_from), 0)
            as recently_used,
        min(end_day) filter (used >= amount) as exhausted_on
    from allocation_days
    join spans using (line)
    group by line
),

balances as (
    select
        spans.*,
        coalesce(usage.used, 0) as used,
        amount - coalesce(usage.used, 0) as remaining,
        coalesce(exhausted_on, exhaustion_day(remaining, recently_used, pace_from, as_of)) as last_day
    from spans
    left join usage using (line)
)

select
    project,
    unit,
    amount as granted,
    used,
    remaining,
    case when last_day <= valid_to then last_day end as runs_out_on,
    nullif(valid_from, date '0001-01-01') as valid_from,
    nullif(valid_to, date '9999-12-31') as valid_to,
    line
from balances
order by project, unit, balances.valid_from

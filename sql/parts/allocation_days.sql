-- One row per allocation and day on which jobs used some of it, with all that was used by then.
-- Money is rounded as in charges, so that whole months agree with it to the cent.
with days as (
    select
        allocations.line,
        allocations.unit,
        priced.*,
        sum(charged_seconds) over (
            partition by line, date_trunc('month', end_day), owner, resource, rate order by end_day
        ) as month_seconds,
        sum(charged_seconds) over (partition by line, end_day, owner, resource, rate) as day_seconds,
        row_number() over (partition by line, end_day, owner, resource, rate) = 1 as is_first
    from stored.allocations
    join stored.priced_days as priced on lower(priced.project) = lower(allocations.project)
    where end_day between valid_from and valid_to and allocations.unit in (resource, 'money')
),

sums as (
    select
        line,
        end_day,
        unit,
        coalesce(sum(used_seconds), 0) as used_seconds,
        coalesce(
            sum(price(month_seconds, rate) - price(month_seconds - day_seconds, rate)) filter (is_first), 0
        ) as amount
    from days
    group by line, end_day, unit
)

select
    line,
    end_day,
    case
        when unit = 'money' then (sum(amount) over so_far)::decimal(24, 6)
        else in_hours(sum(used_seconds) over so_far)::decimal(24, 6)
    end as used
from sums
window so_far as (partition by line order by end_day)

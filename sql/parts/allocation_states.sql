-- One row per allocation, with all that the view, the findings, the notices and the statements say of it.
with spans as (
    select
        allocations.*,
        {project: lower(project), unit: unit, host: host} as pool,
        counted_until,
        least(clock.last_day, valid_to) as as_of,
        greatest(
            as_of - pace_days() + 1,
            min(valid_from) over (partition by lower(project), unit, host),
            clock.first_day
        ) as pace_from
    from stored.allocations
    cross join allocation_clock as clock
),

draws as materialized (
    select
        *,
        not is_running and not is_after_end as is_used,
        granted_units(sum(drawn_seconds) over (partition by line, is_running, is_after_end order by day))
            as so_far
    from allocation_draws
    join spans using (line)
    where day <= counted_until
),

usage as (
    select
        line,
        arg_max(so_far, day) filter (is_used) as used,
        arg_max(so_far, day) filter (is_running and not is_after_end) as running,
        arg_max(so_far, day) filter (is_after_end and not is_running) as used_after_end,
        min(day) filter (is_used and so_far >= amount) as exhausted_on,
        max(day) filter (not is_running) as last_used_on,
        list({day: day, used: so_far} order by day) filter (is_used) as days
    from draws
    group by line
),

-- The work that now draws on one allocation of a pool will go on with the next.
paces as (
    select spans.line, granted_units(sum(drawn_seconds)) as recently_used
    from spans
    join draws on draws.pool = spans.pool and draws.day between spans.pace_from and spans.as_of
    where is_used
    group by spans.line
),

rests as (
    select
        spans.*,
        coalesce(usage.used, 0) as used,
        amount - coalesce(usage.used, 0) as remaining,
        coalesce(usage.running, 0) as running,
        coalesce(usage.used_after_end, 0) as used_after_end,
        recently_used,
        coalesce(recently_used, 0)::double / greatest(as_of - pace_from + 1, 1) as used_per_day,
        exhausted_on,
        last_used_on,
        coalesce(days, []) as days
    from spans
    left join usage using (line)
    left join paces using (line)
),

turns as (
    select
        *,
        case when valid_from <= as_of then greatest(remaining, 0) else 0 end as rest,
        sum(rest) over (partition by pool order by valid_to, valid_from, line) as rest_so_far
    from rests
),

-- An allocation lasts as long as it and those before it do, less what of theirs will expire unused.
forecasts as (
    select
        *,
        max(rest_so_far - used_per_day * (valid_to - as_of)) filter (rest > 0) over (
            partition by pool order by valid_to, valid_from, line
            rows between unbounded preceding and 1 preceding
        ) as expiring
    from turns
),

balances as (
    select
        *,
        rest_so_far - greatest(expiring, 0) as usable,
        case
            when remaining <= 0 then exhausted_on
            when recently_used > 0 then exhaustion_day(usable, recently_used, pace_from, as_of)
        end as last_day
    from forecasts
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
    line,
    name,
    host,
    running,
    used_after_end,
    used_per_day,
    as_of,
    last_used_on,
    -- Whether the project has another allocation to draw on once this one is gone.
    len(list_filter(
        list({
            line: line, remaining: remaining, host: host, first: balances.valid_from, last: balances.valid_to,
            gone: last_day
        }) over (partition by lower(project), unit),
        lambda other: other.line != line and other.remaining > 0
        and coalesce(other.host = host, other.host is null)
        and greatest(last_day, as_of) between other.first and other.last
        and coalesce(other.gone > greatest(last_day, as_of), true)
    )) > 0 as has_successor,
    days
from balances

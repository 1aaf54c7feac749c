-- One row per allocation and day on which runs drew on it, in its unit. Usage draws first on the allocation
-- that ends first. What none has room for overdraws the last that covers it, or follows the last that ended.
with recursive ranked as materialized (
    select
        *,
        lower(project) as key,
        row_number() over (partition by key, unit order by valid_to, host is null, valid_from, line) as rank,
        count(*) over (partition by key, unit) as last_rank
    from stored.allocations
),

runs as (
    select *, false as is_running from stored.priced_days
    union all by name
    select *, true as is_running from stored.priced_queue
),

spent_allowances as (
    select month_of(end_day) as month, project, resource, allowance_id, sum(charged_seconds) as spent_seconds
    from stored.priced_days
    where allowance_id is not null and project is not null
    group by all
),

-- Queued jobs get the free hours that their month has left.
queued as (
    select
        *,
        sum(charged_seconds) over (
            partition by month, project, resource, allowance_id order by run_day, rate, allocation_hosts
            rows unbounded preceding
        ) - greatest(monthly_free_seconds - coalesce(spent_seconds, 0), 0) as unfree_so_far,
        least(charged_seconds, greatest(unfree_so_far, 0)) as unfree_seconds
    from (select *, month_of(end_day) as month from stored.priced_queue)
    left join spent_allowances using (month, project, resource, allowance_id)
),

-- In seconds, or in money times 3600, both of which are exact.
usage as (
    select project, resource as unit, run_day, allocation_hosts, is_running, used_seconds as wanted from runs
    union all
    select project, 'money', run_day, allocation_hosts, true, price(unfree_seconds, rate) * 3600
    from queued
    union all
    select
        project, 'money', run_day, allocation_hosts, false,
        3600 * part_in_cents(
            sum(worth) over (partition by month, project order by run_day, allocation_hosts), worth
        )
    from charge_days
),

rounds as (
    select
        lower(project) as key, unit, run_day as day, allocation_hosts, is_running,
        0::bigint as rank,
        null::bigint as line,
        0::decimal(38, 6) as drawn,
        sum(wanted)::decimal(38, 6) as rest,
        null::bigint as covering_line,
        null::bigint as ended_line
    from usage
    semi join ranked on ranked.key = lower(usage.project) and ranked.unit = usage.unit
    where wanted != 0
    group by lower(project), unit, run_day, allocation_hosts, is_running
    union all
    select
        key, unit, day, allocation_hosts, is_running, rank, line,
        (least(so_far, room) - least(so_far - offered, room))::decimal(38, 6) as drawn,
        (rest - (least(so_far, room) - least(so_far - offered, room)))::decimal(38, 6),
        case when covers then line else covering_line end,
        case when has_ended then line else ended_line end
    from (
        select
            *, sum(offered) over (partition by key, unit order by is_running, day, allocation_hosts) as so_far
        from (
            select
                rounds.* replace (ranked.rank as rank, ranked.line as line),
                (ranked.amount * 3600)::decimal(38, 6) as room,
                ranked.host is null or list_contains(allocation_hosts, ranked.host) as has_host,
                has_host and day between valid_from and valid_to as covers,
                has_host and day > valid_to as has_ended,
                case when covers then rest else 0 end as offered
            from rounds
            join ranked
                on ranked.key = rounds.key and ranked.unit = rounds.unit and ranked.rank = rounds.rank + 1
        )
    )
),

unmet as (
    select rounds.* from rounds join ranked using (line) where rounds.rank = last_rank and rest != 0
),

draws as (
    select line, day, is_running, false as is_after_end, drawn from rounds where drawn != 0
    union all
    select covering_line, day, is_running, false, rest from unmet where covering_line is not null
    union all
    select ended_line, day, is_running, true, rest
    from unmet
    anti join ranked
        on ranked.key = unmet.key and day between valid_from and valid_to
        and (ranked.host is null or list_contains(allocation_hosts, ranked.host))
    where ended_line is not null
)

select line, day, is_running, is_after_end, sum(drawn) as drawn_seconds
from draws
group by line, day, is_running, is_after_end

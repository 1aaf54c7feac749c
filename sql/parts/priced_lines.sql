-- One row per row of priced_days, with the seconds of it that are free. Those are a month's earliest.
-- An allowance that changes holds from its own day, and takes nothing back.
with days as (
    select *, month_of(end_day) as month from stored.priced_days
),

counted as (
    select
        *,
        dense_rank() over (order by month, project, resource, allowance_id) as allowance,
        row_number() over (
            order by run_day, end_day, rate, name, owner, allocation_hosts, monthly_free_seconds
        ) as turn
    from days
    where allowance_id is not null and project is not null
),

summed as (
    select *, sum(charged_seconds) over (partition by allowance order by turn) as used_so_far from counted
),

capped as (
    select
        *,
        used_so_far
        + least(0, min(monthly_free_seconds - used_so_far) over (partition by allowance order by turn))
            as free_so_far
    from summed
)

select *, 0::decimal(38, 6) as free_seconds from days where allowance_id is null or project is null
union all
select
    * exclude (allowance, turn, used_so_far, free_so_far),
    greatest(0, free_so_far - coalesce(
        max(free_so_far) over (
            partition by allowance order by turn rows between unbounded preceding and 1 preceding
        ),
        0
    ))::decimal(38, 6) as free_seconds
from capped

-- One row per row of priced_days, with the seconds of it that are free. Those are a month's earliest.
with days as (
    select *, month_of(end_day) as month from stored.priced_days
)

select *, 0::decimal(38, 6) as free_seconds from days where allowance_id is null or project is null
union all
select
    *,
    greatest(0, least(
        charged_seconds,
        arg_max(monthly_free_seconds, run_day) over allowance - sum(charged_seconds) over (
            allowance order by run_day, end_day, rate, name, owner, allocation_hosts, monthly_free_seconds
            rows unbounded preceding
        ) + charged_seconds
    ))::decimal(38, 6) as free_seconds
from days
where allowance_id is not null and project is not null
window allowance as (partition by month, project, resource, allowance_id)

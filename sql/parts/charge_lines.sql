-- One row per month, project, user, resource and rate, or cause of there being none. Free hours and
-- manual charges have further rows.
with usage as materialized (
    select
        month,
        project,
        owner,
        resource,
        name,
        rate,
        cause,
        is_refused,
        sum(charged_seconds) as unit_seconds,
        sum(core_seconds) as core_seconds,
        price(unit_seconds, rate) as amount,
        bool_or(is_estimated) as is_estimated,
        bool_or(is_disputed) as is_disputed,
        sum(free_seconds) as free_seconds
    from priced_lines
    where cause is not null or (rate is not null and charged_seconds > 0)
    group by month, project, owner, resource, name, rate, cause, is_refused
)

select * exclude (free_seconds), 'usage' as kind from usage
union all by name
select
    month,
    project,
    resource,
    'free' as kind,
    concat_ws(': ', usage.name, case when usage.name is null then 'Free hours' else 'free hours' end) as name,
    rate,
    false as is_refused,
    -sum(free_seconds) as unit_seconds,
    -- The lines were rounded one by one, and a month that is all free must cost nothing.
    -case
        when sum(free_seconds) = sum(usage.unit_seconds) then sum(usage.amount)
        else least(price(sum(free_seconds), rate), sum(usage.amount))
    end::decimal(18, 2) as amount
from usage
where rate > 0
group by month, project, resource, usage.name, rate
having sum(free_seconds) > 0
union all by name
select
    month_of(end_day) as month,
    project,
    'manual' as kind,
    name,
    false as is_refused,
    sum(manual_amount)::decimal(18, 2) as amount
from stored.priced_days
where manual_amount is not null
group by month, project, name

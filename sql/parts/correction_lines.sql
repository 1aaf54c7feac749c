-- One row per correction of a closed month's charges: those that later closings froze, and the open ones.
with booked as (
    select * replace (coalesce(kind, 'usage') as kind) from stored.booked_corrections
),

signed as (
    select *, 1 as sign from charge_lines semi join stored.billed_months using (month)
    union all by name
    select *, -1 as sign from frozen_charge_lines
    union all by name
    select *, -1 as sign from booked
),

-- A rate that only gets another name corrects nothing.
differences as (
    select
        month,
        project,
        owner,
        kind,
        resource,
        rate,
        arg_max_null(name, (sign, coalesce(name, ''))) as name,
        sum(sign * unit_seconds)::decimal(38, 6) as unit_seconds,
        sum(sign * amount)::decimal(18, 2) as amount
    from signed
    where signed.amount is not null
    group by month, project, owner, kind, resource, rate, case when kind = 'manual' then signed.name end
    having sum(sign * signed.unit_seconds) != 0 or sum(sign * signed.amount) != 0
)

select *, true as is_booked from booked
union all by name
select
    differences.*,
    next_open_month as reported_in,
    case
        when kind = 'manual' then 'manual charge'
        when sum(unit_seconds) over (partition by month, project, owner, kind, resource) = 0
            then 'rate changed'
        when kind = 'free' then 'free hours changed'
        when sum(unit_seconds) over (partition by month, owner, kind, resource) = 0 then 'project changed'
        when sum(unit_seconds) over (partition by month, project, kind, resource) = 0 then 'user changed'
        when count(*) over (partition by month, project, owner, kind, resource) > 1
            then 'usage and rate changed'
        else 'usage changed'
    end as cause,
    false as is_booked
from differences
join stored.closings using (month)
qualify kind != 'manual' or sum(amount) over (partition by month, project, kind) != 0

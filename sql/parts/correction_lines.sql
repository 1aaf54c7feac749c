-- One row per correction of a closed month's charges: those that later closings froze, and the open ones.
with signed as (
    select month, project, owner, resource, rate, unit_seconds, amount
    from charge_lines
    semi join stored.billed_months using (month)
    union all
    select month, project, owner, resource, rate, -unit_seconds, -amount from stored.closed_charge_lines
    union all
    select month, project, owner, resource, rate, -unit_seconds, -amount from stored.booked_corrections
),

differences as (
    select month, project, owner, resource, rate, sum(unit_seconds) as unit_seconds, sum(amount) as amount
    from signed
    where rate is not null
    group by month, project, owner, resource, rate
    having sum(signed.unit_seconds) != 0 or sum(signed.amount) != 0
)

select *, true as is_booked from stored.booked_corrections
union all by name
select
    differences.* replace (amount::decimal(18, 2) as amount),
    next_open_month as reported_in,
    case
        when sum(unit_seconds) over (partition by month, project, owner, resource) = 0 then 'rate changed'
        when sum(unit_seconds) over (partition by month, owner, resource) = 0 then 'project changed'
        when count(*) over (partition by month, project, owner, resource) > 1 then 'usage and rate changed'
        else 'usage changed'
    end as cause,
    false as is_booked
from differences
join stored.closings using (month)

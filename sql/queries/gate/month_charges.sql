-- One row per month with charges for usage, with what no project pays, and how much of that no closing has sent.
-- only if: stored.priced_days
with months as (
    select month, sum(amount) as amount, coalesce(sum(amount) filter (project is null), 0) as unpaid_amount
    from charges
    where resource is not null
    group by month
),

corrections as (
    select month, sum(amount) as amount
    from charge_corrections
    where project is null and not is_booked
    group by month
)

select
    months.*,
    case
        when month in (select closings.month from stored.closings) then coalesce(corrections.amount, 0)
        else unpaid_amount
    end as unsent_unpaid_amount
from months
left join corrections using (month)
order by month

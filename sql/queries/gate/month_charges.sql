-- One row per month with charges for usage.
-- only if: stored.priced_days
select month, sum(amount) as amount, coalesce(sum(amount) filter (project is null), 0) as unpaid_amount
from charges
where resource is not null
group by month
order by month

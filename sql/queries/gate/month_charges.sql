-- One row per month with charges.
-- only if: stored.priced_days
select month, sum(amount) as amount, coalesce(sum(amount) filter (project is null), 0) as unpaid_amount
from charges
group by month
order by month

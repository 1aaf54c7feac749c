-- One row per month with opening balances.
select month, sum(jobs)::bigint as jobs, sum(hepspec_hours) as hepspec_hours, min(origin) as origin
from opening_balances
group by month
order by month desc

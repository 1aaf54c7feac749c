-- error: Manual charges are in a month that has been passed over, or was closed without rates.
-- next step: Give them a month that is still to be closed.
-- only if: stored.closings, stored.priced_days
select month, sum(manual_amount)::decimal(18, 2) as amount
from (select month_of(end_day) as month, manual_amount from stored.priced_days)
anti join stored.billed_months using (month)
where month < (select max(next_open_month) from stored.closings)
group by month
having amount != 0 and (month in (select month from stored.closings) or count(manual_amount) = count(*))
order by month

-- One row per month, project and account to which the month that is being closed posts.
select * exclude (is_booked)
from account_lines
where is_period_month(reported_in) and not is_booked
order by all

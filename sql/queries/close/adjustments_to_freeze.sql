-- One row per change to an earlier month that the month being closed reports.
select * exclude (is_booked)
from adjustments
where is_period_month(reported_in) and not is_booked
order by all

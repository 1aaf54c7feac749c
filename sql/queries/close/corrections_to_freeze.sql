-- One row per correction of an earlier month's charges that the month being closed reports.
select * exclude (is_booked)
from correction_lines
where is_period_month(reported_in) and not is_booked
order by all

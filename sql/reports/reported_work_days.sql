-- One row per day of the period on which work ran, and party. A closing holds nothing provisional.
select work_days.*
from work_days
cross join report_window
where is_in_period(day) and not (is_provisional and is_for_closing)

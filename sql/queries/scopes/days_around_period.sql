-- One row per daily file of the period, and of the day on each side.
select table_name, day
from stored_days
semi join period on day between first_day - 1 and last_day + 1

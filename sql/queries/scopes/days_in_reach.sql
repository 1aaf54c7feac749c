-- One row per daily file of the period, and of the days around it that can hold related jobs.
select table_name, day
from stored_days
semi join period on day between first_day - reach_days() and last_day + reach_days()

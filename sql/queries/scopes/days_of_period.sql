-- One row per daily file that a query of the period alone has to open.
select table_name, day
from stored_days
where is_in_period(day)

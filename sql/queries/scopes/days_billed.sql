-- One row per daily file of a statement: the period's jobs, and every adjustment.
select table_name, day
from stored_days
where table_name = 'adjustments' or is_in_period(day)

-- One row per daily file of the listed days.
select table_name, day
from stored_days
semi join listed_days using (day)

-- One row per section of the month that has been published.
select distinct section
from month_key_changes

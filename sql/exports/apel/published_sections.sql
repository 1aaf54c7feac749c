-- One row per section of the month that has been published.
select distinct section
from published_keys

-- One row per day of the month with a published job.
select distinct day
from month_held_jobs

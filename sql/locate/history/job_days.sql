-- One row per day on which a stored job ended, with about how many did.
-- unique: day
select day, sum(estimated_jobs) as estimated_jobs
from live_file_days
group by day

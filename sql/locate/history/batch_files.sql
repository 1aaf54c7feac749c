-- One row per file with a job that ended on one of the batch's days.
-- opens: job as batch_file_ads
select distinct path, kind, columns_digest, rows
from live_file_days
semi join batch_days using (day)

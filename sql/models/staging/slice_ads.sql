-- One row per stored copy of a job that ended in the time slice.
select batch_ads.*
from batch_ads
semi join time_slice on record_date >= first_unix and record_date < end_unix

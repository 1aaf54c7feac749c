-- One row per stored copy of a job that ended in the time slice.
select batch_ads.*
from batch_ads
semi join time_slice
    on batch_ads.end_unix >= time_slice.first_unix and batch_ads.end_unix < time_slice.end_unix

-- One row per stored copy of a job that ended in the time slice.
-- feeds: slice_ads
select batch_ads.*
from batch_ads
anti join outside_slice as outside
    on batch_ads.end_unix >= outside.first_unix and batch_ads.end_unix < outside.end_unix

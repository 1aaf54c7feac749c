-- One row per sighted job of the slice.
-- feeds: slice_ads
select sighted_ads.*
from sighted_ads
semi join queue_slice on sighted_ads.ad_hash % queue_slice.slices = queue_slice.slice

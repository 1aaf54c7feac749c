-- One row per sighted job of the slice, which is held against what earlier readings showed of it.
-- feeds: departed_ads
select *, null::bigint as left_daemon_date
from (select * exclude (left_daemon_date) from slice_ads)

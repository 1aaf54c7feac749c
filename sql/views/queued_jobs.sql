-- One row per job in the latest reading of its queue that is not yet in jobs, with its usage so far.
select * exclude (left_by_at, history_load_id, ad_hash, is_from_portal)
from stored.unfinished_jobs
where left_by_at is null

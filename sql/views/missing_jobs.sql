-- One row per job that left its queue and reached no history, as it was last seen.
select
    * exclude (history_load_id, ad_hash, is_from_portal, request_memory_mib, memory_mib, gpu_model),
    history_load_id || ':missing' as hole_id
from stored.unfinished_jobs
where history_load_id is not null

-- One row per stored ad or sighting of the sought job.
select load_id, input, origin, ad_hash, kind, utc_time(record_date) as recorded_at
from ads_near_sought_job
semi join sought_job using (global_job_id)
order by list_position(['job', 'epoch', 'sighting'], kind), load_id, input, origin, ad_hash, recorded_at

-- One row per sighted job whose GlobalJobId names another schedd than the one that listed it.
-- feeds: foreign_ids
select ads.load_id, ads.ad_hash, readings.schedd as source_schedd
from slice_ads as ads
join queue_readings as readings using (load_id)
where lower(schedd_of(ads.global_job_id)) != lower(readings.schedd)

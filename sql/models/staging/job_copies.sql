-- One row per stored copy of a job that this time slice needs.
-- materialized: table
-- unique: load_id, ad_hash
select
    ads.global_job_id,
    ads.born_date,
    ads.load_id,
    ads.ad_hash,
    ads.owner,
    ads.record_date,
    ads.attribute_count,
    coalesce(valid_seconds(ads.remote_wall_seconds), 0) as wall_seconds,
    ads.routed_from_job_id is not null as is_routed,
    ads.routed_to_job_id is not null or (ce_loads.ce is not null and not is_routed) as is_incoming,
    ce_loads.ce
from related_ads as ads
left join ce_loads using (load_id)
semi join batch_job_ids using (global_job_id)

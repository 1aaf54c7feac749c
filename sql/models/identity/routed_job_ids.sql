-- One row per job that a router made.
select ad_hash from final_ads where routed_from_job_id is not null

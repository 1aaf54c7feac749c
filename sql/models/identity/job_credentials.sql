-- One row per job, with the id of its credentials.
-- materialized: table
-- unique: ad_hash
select unnest(ad_hashes) as ad_hash, credential_id from credential_groups

-- One row per incoming CE job. Its usage only mirrors its last routed job, so it has no hours.
-- partition: ended_at
-- order: ended_at, ad_hash
-- unique: global_job_id, ad_hash
select
    global_job_id,
    ce,
    schedd,
    try_cast(cluster_id as bigint) as cluster_id,
    try_cast(proc_id as bigint) as proc_id,
    owner,
    status,
    utc_time(queued_unix) as queued_at,
    utc_time(started_unix) as started_at,
    utc_time(record_date) as ended_at,
    wall_seconds as mirrored_wall_seconds,
    routed_to_job_id,
    proxy_fqan as fqan,
    coalesce(proxy_subject, subject) as user_dn,
    issuer as token_issuer,
    project_name as project,
    ad_hash
from incoming_ads
where is_in_slice

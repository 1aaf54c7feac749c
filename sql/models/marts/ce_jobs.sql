-- One row per incoming CE job. Its usage only mirrors its last routed job, so it has no hours.
-- partition: end_day
-- only if: incoming_copies
-- order: ended_at, ad_hash
-- unique: global_job_id, ad_hash
select
    global_job_id,
    ce,
    schedd,
    try_cast(cluster_id as bigint) as cluster_id,
    try_cast(proc_id as bigint) as proc_id,
    owner_name as owner,
    status,
    utc_time(queued_unix) as queued_at,
    utc_time(started_unix) as started_at,
    utc_time(end_unix) as ended_at,
    valid_seconds(coalesce(remote_wall_seconds, 0)) as mirrored_wall_seconds,
    label(routed_to_job_id) as routed_to_job_id,
    proxy.fqan as fqan,
    coalesce(proxy.subject, token.subject) as user_dn,
    token.issuer as token_issuer,
    project,
    ad_hash,
    loaded_as_ce is null and input != 'import' as is_from_batch_source,
    end_day
from incoming_ads
where is_in_slice

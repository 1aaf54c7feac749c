-- One row per stored copy of a job that gained or lost a copy or an epoch.
-- materialized: table
select
    ad_hash,
    cluster_id,
    proc_id,
    earliest_queued_unix(q_date, born_date) as queued_unix,
    record_date,
    schedd_of(global_job_id) in (select schedd from ce_schedds) as is_of_ce
from ads_near_changes
semi join changed_ads using (global_job_id)

-- One row per run that an epoch records, of a job whose time is shared between several runs.
-- materialized: table
-- unique: ad_hash, start_unix
select
    jobs.ad_hash,
    valid_unix(epochs.current_start_date) as start_unix,
    epochs.record_date as end_unix,
    (epochs.record_date - start_unix)::double as claimed_seconds,
    least(
        coalesce(valid_amount(user_cpu_seconds), 0) + coalesce(valid_amount(system_cpu_seconds), 0),
        most_cpu_seconds(claimed_seconds)
    ) as claimed_cpu_seconds,
    coalesce(
        cores_per_node(cpus_provisioned, slot_cpus, matched_cpus, request_cpus, original_cpus),
        jobs.node_cores
    ) as node_cores,
    gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus) as node_gpus,
    epochs.remote_host as slot,
    epochs.remote_pool as pool,
    epochs.machine_attributes,
    coalesce(
        start_unix >= jobs.last_start_unix,
        start_unix = max(start_unix) over (partition by jobs.ad_hash)
        and host_of(epochs.remote_host) is not distinct from host_of(jobs.slot)
    ) as is_last
from epoch_ads as epochs
join job_facts as jobs using (global_job_id, born_date)
where
    jobs.is_billable
    and jobs.wall_seconds > 0
    -- A job whose last run took all of its time has nothing to share.
    and jobs.last_run_seconds is distinct from jobs.wall_seconds
    and valid_unix(epochs.current_start_date) between coalesce(jobs.queued_unix, 0) and epochs.record_date
-- A hold by the exit policy, or a reconnection, writes the same run again.
qualify row_number() over (
    partition by jobs.ad_hash, start_unix order by epochs.record_date desc, epochs.ad_hash
) = 1

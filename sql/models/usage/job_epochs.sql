-- One row per run that an epoch records, of a job whose time is shared between several runs.
-- materialized: table
-- unique: ad_hash, start_unix
select
    jobs.ad_hash,
    epochs.start_unix,
    epochs.end_unix,
    epochs.seconds as claimed_seconds,
    least(epochs.cpu_seconds, most_cpu_seconds(epochs.seconds)) as claimed_cpu_seconds,
    coalesce(epochs.node_cores, jobs.node_cores) as node_cores,
    epochs.node_gpus,
    epochs.slot,
    epochs.pool,
    epochs.machine_attributes,
    coalesce(
        epochs.start_unix >= jobs.last_start_unix,
        epochs.start_unix = max(epochs.start_unix) over (partition by jobs.ad_hash)
        and (host_of(epochs.slot) is not distinct from host_of(jobs.slot))
    ) as is_last
from job_facts as jobs
join epoch_runs as epochs using (global_job_id, born_date)
where
    jobs.is_billable
    and jobs.wall_seconds > 0
    -- A job whose last run took all of its time has nothing to share.
    and jobs.last_run_seconds is distinct from jobs.wall_seconds

-- One row per run before a job's last: from its epochs, else from its weighted wall time.
-- materialized: table
-- unique: ad_hash, run_number
with weighted_jobs as (
    select
        *,
        wall_seconds - last_run_seconds as seconds,
        (core_seconds - last_run_seconds * node_cores) / seconds as mean_cores
    from job_facts
    anti join epoch_shares using (ad_hash)
    where is_billable and core_seconds != wall_seconds * node_cores and wall_seconds > last_run_seconds
),

-- A run has whole cores, so two runs stand for a mean that lies between two counts.
weighted_runs as (
    select
        *,
        unnest([floor(mean_cores), ceil(mean_cores)])::integer as cores,
        unnest([1 - mean_cores % 1, mean_cores % 1]) * seconds as run_seconds
    from weighted_jobs
    where mean_cores between 1 and most_cores_of_a_machine() and abs(mean_cores - node_cores) > 0.01
)

select
    ad_hash,
    row_number() over (partition by ad_hash order by start_unix)::integer as run_number,
    start_unix,
    epochs.end_unix,
    claimed_seconds * wall_share as wall_seconds,
    case when jobs.cpu_seconds is not null then claimed_cpu_seconds * cpu_share end as cpu_seconds,
    epochs.node_cores,
    epochs.node_gpus,
    epochs.slot,
    epochs.pool,
    epochs.machine_attributes,
    false as is_estimated
from job_facts as jobs
join job_epochs as epochs using (ad_hash)
join epoch_shares using (ad_hash)
where not is_last
union all
select
    ad_hash,
    row_number() over (partition by ad_hash order by cores)::integer as run_number,
    last_end_unix - ceil(wall_seconds)::bigint as start_unix,
    last_end_unix - ceil(wall_seconds - run_seconds)::bigint as end_unix,
    run_seconds as wall_seconds,
    cpu_seconds * run_seconds * cores / core_seconds as cpu_seconds,
    cores as node_cores,
    node_gpus,
    slot,
    pool,
    machine_attributes,
    true as is_estimated
from weighted_runs
where run_seconds > 0

-- One row per run before a job's last: from its epochs, else from what its final ad still shows.
-- Epochs only share out the job's time, so those that claim more are scaled down to it.
-- materialized: table
-- unique: ad_hash, run_number
with jobs as (
    select
        jobs.*,
        wall.last_run_seconds,
        wall.last_end_unix,
        sizes.node_memory_mib,
        coalesce(sizes.first_gpus, jobs.node_gpus) as first_gpus,
        (claims.last_epoch).start_unix as last_epoch_unix,
        earlier_epochs,
        jobs.wall_seconds - last_run_seconds as earlier_seconds,
        -- Where a slot weighs as many as it has cores, the weighted time is in core-seconds.
        case
            when slot_weight = jobs.node_cores and jobs.nodes = 1 and is_as_booked
                then (valid_amount(weighted_wall_seconds) - last_run_seconds * jobs.node_cores)
                    / earlier_seconds
        end as weighted_cores,
        case when vacate_date between jobs.started_unix and last_start_unix then vacate_date::bigint end
            as vacated_unix
    from weighed_jobs as jobs
    join job_claims as claims using (ad_hash)
    join last_runs using (ad_hash)
    join wall_times as wall using (ad_hash)
    join slot_sizes as sizes using (ad_hash)
    where jobs.is_billable and jobs.wall_seconds > coalesce(last_run_seconds, 0) and not is_single_run
),

recorded_runs as (
    select
        ad_hash,
        row_number() over (partition by ad_hash order by start_unix)::integer as run_number,
        start_unix,
        epochs.end_unix,
        seconds * least(
            1, jobs.wall_seconds / nullif(sum(seconds) over of_job + coalesce(last_run_seconds, 0), 0)
        ) as run_seconds,
        least(epochs.cpu_seconds, most_cpu_seconds(seconds)) as claimed_cpu_seconds,
        jobs.cpu_seconds as job_cpu_seconds,
        coalesce(epochs.node_cores, jobs.node_cores) as node_cores,
        epochs.nodes,
        epochs.node_gpus,
        epochs.gpu_ids,
        coalesce(epochs.slot_memory_mib, epochs.requested_memory_mib, node_memory_mib) as node_memory_mib,
        epochs.slot,
        epochs.pool,
        epochs.machine_attributes
    from jobs
    join job_epochs as epochs using (ad_hash)
    where start_unix is distinct from last_epoch_unix
    window of_job as (partition by ad_hash)
),

unrecorded_runs as (
    select
        *,
        case
            when weighted_cores between 1 and most_cores_of_a_machine()
                and abs(weighted_cores - node_cores) > 0.01
                then weighted_cores
            else node_cores
        end as mean_cores,
        coalesce(vacated_unix, last_end_unix - ceil(last_run_seconds)::bigint) as earlier_end_unix
    from jobs
    where earlier_epochs = 0 and earlier_seconds > 0
),

-- They get rows of their own where they differ from the last run in what a rate can tell apart.
-- A run has whole cores, so two runs stand for a mean that lies between two counts.
estimated_runs as (
    select
        *,
        unnest([floor(mean_cores), ceil(mean_cores)])::integer as cores,
        unnest([1 - mean_cores % 1, mean_cores % 1]) * earlier_seconds as run_seconds
    from unrecorded_runs
    where
        mean_cores != node_cores or first_gpus != node_gpus
        or book_day(utc_time(vacated_unix)) != book_day(utc_time(last_end_unix))
)

select
    * exclude (claimed_cpu_seconds, job_cpu_seconds),
    case
        when job_cpu_seconds is not null then claimed_cpu_seconds * least(
            1, job_cpu_seconds / nullif(sum(claimed_cpu_seconds) over (partition by ad_hash), 0)
        )
    end as cpu_seconds,
    false as is_estimated
from recorded_runs
union all by name
select
    ad_hash,
    row_number() over (partition by ad_hash order by cores)::integer as run_number,
    earlier_end_unix - ceil(run_seconds)::bigint as start_unix,
    earlier_end_unix as end_unix,
    run_seconds,
    cpu_seconds * run_seconds * cores / (earlier_seconds * mean_cores + last_run_seconds * node_cores)
        as cpu_seconds,
    cores as node_cores,
    nodes,
    first_gpus as node_gpus,
    node_memory_mib,
    slot,
    pool,
    machine_attributes,
    true as is_estimated
from estimated_runs
where run_seconds > 0

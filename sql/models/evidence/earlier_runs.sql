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
        coalesce(case when earlier_epochs = 0 then sizes.first_gpus end, jobs.node_gpus) as first_gpus,
        (claims.last_epoch).start_unix as last_epoch_unix,
        earlier_epochs,
        has_unrecorded_run,
        was_restarted and attempts = 2 and earlier_epochs = 0 as was_second_run_restarted,
        -- Where a slot weighs as many as it has cores, the weighted time is in core-seconds.
        -- These are the ones that the earlier runs had beyond the last run's size. GPUs may add weight.
        case
            when slot_weight = jobs.node_cores and jobs.nodes = 1
                and (sizes.first_gpus > jobs.node_gpus) is not true
                and not (was_restarted and earlier_epochs > 0)
                then valid_amount(weighted_wall_seconds) - booked_seconds * jobs.node_cores
        end as extra_core_seconds,
        case
            when earlier_epochs = 0 and vacate_date between jobs.started_unix and last_start_unix
                then vacate_date::bigint
        end as vacated_unix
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
        start_unix,
        epochs.end_unix,
        seconds * least(
            1, jobs.wall_seconds / nullif(sum(seconds) over of_job + coalesce(last_run_seconds, 0), 0)
        ) as run_seconds,
        least(epochs.cpu_seconds, most_cpu_seconds(seconds)) as claimed_cpu_seconds,
        jobs.cpu_seconds as job_cpu_seconds,
        follows_unrecorded_run,
        is_weighed_by_cores,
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

recorded_totals as (
    select
        ad_hash,
        sum(run_seconds order by start_unix) as recorded_seconds,
        sum(run_seconds * node_cores order by start_unix) as recorded_core_seconds,
        bool_and(is_weighed_by_cores) as are_weighed_by_cores,
        min(node_cores) as fewest_cores,
        min(start_unix) filter (follows_unrecorded_run) as resumed_unix
    from recorded_runs
    group by ad_hash
),

unrecorded_runs as (
    select
        jobs.*,
        wall_seconds - last_run_seconds - coalesce(recorded_seconds, 0) as unrecorded_seconds,
        node_cores + (extra_core_seconds - coalesce(recorded_core_seconds - recorded_seconds * node_cores, 0))
            / unrecorded_seconds as weighted_cores,
        case
            when weighted_cores between 1 and most_cores_of_a_machine()
                and abs(weighted_cores - node_cores) > 0.01 and are_weighed_by_cores is not false
                -- The owner can lower the weighted time, and not the epochs.
                then greatest(
                    weighted_cores, case when earlier_epochs > 0 then least(fewest_cores, node_cores) end
                )
            -- A restart loses time that was weighed, which leaves a smaller earlier run less than a core.
            when weighted_cores < 1 and was_second_run_restarted then 1
            else node_cores
        end as mean_cores,
        coalesce(vacated_unix, resumed_unix, last_end_unix - ceil(last_run_seconds)::bigint)
            as unrecorded_end_unix
    from jobs
    left join recorded_totals using (ad_hash)
    where has_unrecorded_run and unrecorded_seconds > 5 * timing_tolerance_seconds() * earlier_epochs
),

-- They get rows of their own where they differ from the last run in what a rate can tell apart.
-- A run has whole cores, so two runs stand for a mean that lies between two counts.
estimated_runs as (
    select
        *,
        unnest([floor(mean_cores), ceil(mean_cores)])::integer as cores,
        unnest([1 - mean_cores % 1, mean_cores % 1]) * unrecorded_seconds as run_seconds
    from unrecorded_runs
    where
        mean_cores != node_cores or first_gpus != node_gpus
        or book_day(utc_time(vacated_unix)) != book_day(utc_time(last_end_unix))
),

all_runs as (
    select * exclude (follows_unrecorded_run, is_weighed_by_cores), false as is_estimated
    from recorded_runs
    union all by name
    select
        ad_hash,
        unrecorded_end_unix - ceil(run_seconds)::bigint as start_unix,
        unrecorded_end_unix as end_unix,
        run_seconds,
        cpu_seconds * run_seconds * cores
        / (unrecorded_seconds * mean_cores + (wall_seconds - unrecorded_seconds) * node_cores)
            as claimed_cpu_seconds,
        cpu_seconds as job_cpu_seconds,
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
),

numbered as (
    select
        *,
        (row_number() over in_time)::integer as run_number
    from all_runs
    window in_time as (
        partition by ad_hash
        order by case when is_estimated then end_unix else start_unix end, not is_estimated, node_cores
    )
)

select
    * exclude (claimed_cpu_seconds, job_cpu_seconds),
    case
        when job_cpu_seconds is not null then claimed_cpu_seconds * least(
            1,
            job_cpu_seconds
            / nullif(sum(claimed_cpu_seconds order by run_number) over (partition by ad_hash), 0)
        )
    end as cpu_seconds
from numbered

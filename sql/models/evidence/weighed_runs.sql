-- One row per run of a doubtful job that is billable. The last run takes all the time that no other has.
-- materialized: table
-- skipped unless: doubtful_jobs
-- columns: ad_hash ubigint, final_attributes text
-- unique: ad_hash, run_number
with earlier_totals as (
    select
        ad_hash,
        count(*)::integer as earlier_runs,
        sum(run_seconds order by run_number) as earlier_seconds,
        sum(cpu_seconds order by run_number) as earlier_cpu_seconds
    from earlier_runs
    group by ad_hash
),

jobs as materialized (
    select
        jobs.*,
        earlier_totals.* exclude (ad_hash),
        wall.last_run_seconds,
        wall.last_end_unix,
        wall.is_uncertain or sizes.has_mixed_nodes
        -- The cumulative CPU time is that of a parallel job's first node. HTCondor 23 records no more.
        or jobs.nodes > 1 and jobs.cpu_seconds > 0
        and jobs.cpu_seconds = sum_of_known(cumulative_user_cpu_seconds, cumulative_system_cpu_seconds)
            as is_uncertain,
        sizes.node_memory_mib,
        has_unrecorded_run,
        saved_seconds,
        claims.last_epoch is null and not is_last_run_unbooked as rests_on_final_ad,
        claims.machine_attributes as final_attributes,
        -- Work is useful if it led to a success: the last run, and what checkpoints saved.
        jobs.outcome = 'succeeded' and not is_routed_away as is_useful
    from weighed_jobs as jobs
    join job_claims as claims using (ad_hash)
    join last_runs using (ad_hash)
    join wall_times as wall using (ad_hash)
    join slot_sizes as sizes using (ad_hash)
    left join earlier_totals using (ad_hash)
    where jobs.is_billable and jobs.wall_seconds is not null
        and (jobs.wall_seconds > 0 or jobs.cpu_seconds > 0 or jobs.slot is not null)
)

select
    ad_hash,
    coalesce(earlier_runs, 0) + 1 as run_number,
    true as is_last,
    greatest(wall_seconds - coalesce(earlier_seconds, 0), 0) as run_seconds,
    last_end_unix - ceil(run_seconds)::bigint as start_unix,
    last_end_unix as end_unix,
    cpu_seconds - least(coalesce(earlier_cpu_seconds, 0), cpu_seconds) as cpu_seconds,
    node_cores,
    nodes,
    node_gpus,
    gpu_ids,
    node_memory_mib,
    slot,
    pool,
    machine_attributes,
    case when final_attributes != machine_attributes then final_attributes end as final_attributes,
    rests_on_final_ad,
    case when is_useful then least(run_seconds, greatest(saved_seconds, last_run_seconds)) else 0 end
        as useful_seconds,
    -- An epoch is written moments before its run is booked, which is no missing run.
    is_uncertain is true or coalesce(
        run_seconds > last_run_seconds + case when has_unrecorded_run then 0 else 5 * run_number end, false
    ) as is_estimated
from jobs
union all by name
select
    earlier.*,
    false as is_last,
    false as rests_on_final_ad,
    case
        when is_useful then earlier.run_seconds * least(
            1, greatest(0, (saved_seconds - last_run_seconds) / nullif(earlier_seconds, 0))
        )
        else 0
    end as useful_seconds
from earlier_runs as earlier
join jobs using (ad_hash)

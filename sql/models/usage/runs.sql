-- One row per run of a billable job. The last run takes all the time that no epoch covers.
-- materialized: table
-- unique: ad_hash, run_number
with earlier_totals as (
    select
        ad_hash,
        count(*)::integer as runs,
        sum(wall_seconds order by run_number) as wall_seconds,
        sum(cpu_seconds order by run_number) as cpu_seconds
    from earlier_runs
    group by ad_hash
),

all_runs as (
    select
        jobs.ad_hash,
        coalesce(earlier.runs, 0) + 1 as run_number,
        true as is_last,
        greatest(jobs.wall_seconds - coalesce(earlier.wall_seconds, 0), 0) as run_seconds,
        jobs.last_end_unix - ceil(run_seconds)::bigint as start_unix,
        jobs.last_end_unix as end_unix,
        jobs.cpu_seconds - least(coalesce(earlier.cpu_seconds, 0), jobs.cpu_seconds) as cpu_seconds,
        jobs.node_cores,
        jobs.node_gpus,
        jobs.nodes,
        jobs.slot,
        jobs.pool,
        jobs.machine_attributes,
        jobs.final_attributes,
        -- Work is useful if it led to a success: the last run, and what checkpoints saved.
        case
            when jobs.outcome != 'succeeded' then 0
            else least(run_seconds, greatest(jobs.saved_seconds, jobs.last_run_seconds))
        end as useful_seconds,
        case
            when jobs.last_run_seconds is null then coalesce(jobs.starts, 0) > run_number
            when earlier.runs is null then run_seconds > jobs.last_run_seconds
            -- An epoch is written moments before its run is booked, which is no missing run.
            else run_seconds > jobs.last_run_seconds
                + case when jobs.starts > run_number then 0 else 5 * earlier.runs end
        end and run_seconds > 0 as is_estimated
    from job_facts as jobs
    left join earlier_totals as earlier using (ad_hash)
    where jobs.is_billable and jobs.wall_seconds is not null
        and (jobs.wall_seconds > 0 or jobs.cpu_seconds > 0 or jobs.slot is not null)
    union all by name
    select
        earlier.* rename (wall_seconds as run_seconds),
        jobs.nodes,
        case
            when jobs.outcome != 'succeeded' then 0
            else earlier.wall_seconds * least(1, greatest(
                0, (jobs.saved_seconds - shares.last_seconds) / nullif(shares.earlier_seconds, 0)
            ))
        end as useful_seconds,
        false as is_last
    from job_facts as jobs
    join earlier_runs as earlier using (ad_hash)
    left join epoch_shares as shares using (ad_hash)
)

select
    * exclude (slot, machine_attributes),
    host_of(slot) as host,
    utc_day(end_unix) as end_day,
    machine_attributes as attributes,
    is_pilot_slot(slot) as is_pilot,
    hash(machine_attributes, node_cores, is_pilot) as attributes_id,
    case when final_attributes is not null then hash(final_attributes, node_cores, is_pilot) end
        as final_attributes_id
from all_runs

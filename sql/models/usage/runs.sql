-- One row per run of a billable job.
-- materialized: table
-- unique: ad_hash, run_number
with all_runs as (
    select
        ad_hash,
        1 as run_number,
        true as is_last,
        wall_seconds as run_seconds,
        end_unix - ceil(wall_seconds)::bigint as start_unix,
        end_unix,
        cpu_seconds,
        node_cores,
        nodes,
        node_gpus,
        gpu_ids,
        coalesce(slot_memory_mib, requested_memory_mib) as node_memory_mib,
        slot,
        pool,
        machine_attributes,
        not has_epochs as rests_on_final_ad,
        case when outcome = 'succeeded' then wall_seconds else 0 end as useful_seconds,
        false as is_estimated
    from final_ads
    where is_unanimous and flag_text = '' and (wall_seconds > 0 or slot is not null)
    union all by name
    select * from weighed_runs
)

select
    * exclude (slot, machine_attributes),
    host_of(slot) as host,
    book_day(utc_time(end_unix)) as end_day,
    machine_attributes as attributes,
    is_pilot_slot(slot) as is_pilot,
    hash(machine_attributes, node_cores, is_pilot) as attributes_id,
    case when final_attributes is not null then hash(final_attributes, node_cores, is_pilot) end
        as final_attributes_id
from all_runs

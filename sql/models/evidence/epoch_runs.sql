-- One row per run that an epoch records. Its shadow wrote it as the run ended, by the access point's
-- clock. The owner's later edits miss it, and those made during the run show against its other attributes.
-- Its MATCH_ attributes are those of the run before.
-- materialized: table
-- unique: global_job_id, born_date, start_unix
with epochs as (
    select
        *,
        -- No run starts after both its shadow and its job's change of status.
        valid_unix(
            case
                when current_start_date - timing_tolerance_seconds() > shadow_birth_date
                    and status_date <= shadow_birth_date + timing_tolerance_seconds() then shadow_birth_date
                else current_start_date
            end
        ) as start_unix,
        job_start_date < current_start_date is true as is_rerun
    from epoch_ads
    semi join slice_job_ids using (global_job_id, born_date)
)

select
    global_job_id,
    born_date,
    ad_hash as epoch_hash,
    start_unix,
    record_date as end_unix,
    (record_date - start_unix)::double as seconds,
    valid_unix(last_start_date) as previous_start_unix,
    coalesce(valid_amount(user_cpu_seconds), 0) + coalesce(valid_amount(system_cpu_seconds), 0)
        as cpu_seconds,
    {cores: cpus_provisioned, gpus: gpus_provisioned} as provisioned,
    -- A later run can keep the first one's Provisioned values.
    coalesce(
        case
            when cpus_provisioned < request_cpus and slot_cpus >= request_cpus
                or is_rerun and slot_cpus = request_cpus
                then positive_count(slot_cpus)
        end,
        cores_per_node(cpus_provisioned, slot_cpus, null, request_cpus, original_cpus)
    ) as node_cores,
    case
        when not is_rerun and listed_count(assigned_gpus) > gpus_provisioned
            or is_rerun and listed_count(assigned_gpus) = request_gpus then listed_count(assigned_gpus)
        when is_rerun and coalesce(gpus_provisioned, request_gpus) = 0 then 0
        else gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus)
    end as node_gpus,
    slot_weight = node_cores is true as is_weighed_by_cores,
    case when node_gpus > 0 then cut_text(assigned_gpus, longest_identifier()) end as gpu_ids,
    valid_mib(
        case
            when provisioned_memory_mib < asked_memory_mib
                and provisioned_memory_mib < least_slot_memory_mib()
                and coalesce(raw_resident_kib, resident_kib) / 1024 > 2 * provisioned_memory_mib
                then asked_memory_mib
            else provisioned_memory_mib
        end
    ) as slot_memory_mib,
    valid_mib(request_memory_mib) as requested_memory_mib,
    job_universe,
    node_count(job_universe, all_remote_hosts, max_hosts) as nodes,
    cut_text(remote_host, longest_identifier()) as slot,
    label(remote_pool) as pool,
    machine_attributes
from epochs
where start_unix between born_date - timing_tolerance_seconds() and record_date
-- A hold by the exit policy, or a reconnection, writes the same run again.
qualify row_number() over (
    partition by global_job_id, born_date, start_unix order by record_date desc, ad_hash
) = 1

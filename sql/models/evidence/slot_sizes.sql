-- One row per doubtful job, with the cores, GPUs, memory and nodes of its last run.
-- The run's epoch decides. Without one, the Provisioned value stands unless two other records agree
-- on another. Neither is less than the queue showed of that run.
-- A request alone proves nothing, since it may have been raised for a run that never came.
-- materialized: table
-- unique: ad_hash
with witnesses as (
    select
        *,
        positive_count(slot_cpus) as copied_cores,
        positive_count(copied_number(machine_attributes, 'Cpus')) as matched_cores,
        valid_count(copied_number(machine_attributes, 'GPUs')) as matched_gpus,
        valid_mib(copied_number(machine_attributes, 'Memory')) as matched_memory_mib,
        valid_mib(provisioned_memory_mib) as claimed_memory_mib,
        listed_count(assigned_gpus) as assigned_count,
        -- AssignedGPUs is never cleared, so it can be that of an earlier run.
        (not is_single_run and coalesce(gpus_provisioned, request_gpus) = 0 and coalesce(request_gpus, 0) = 0)
        is true as is_assignment_old,
        positive_count(listed_count(all_remote_hosts)) as listed_nodes,
        node_count(job_universe, all_remote_hosts, max_hosts) as claimed_nodes,
        case when seen.was_running and seen.start_unix = last_start_unix then seen end as seen_run
    from job_claims
    join last_runs using (ad_hash)
),

votes as (
    select
        *,
        case
            when not ran_here then null
            when copied_cores in (request_cpus, slot_weight) then case
                when cpus_provisioned = request_cpus or is_single_run and cpus_provisioned = slot_weight
                    then greatest(copied_cores, positive_count(cpus_provisioned))
                else copied_cores
            end
            when copied_cores is null and matched_cores = request_cpus then matched_cores
            when cpus_provisioned < request_cpus and copied_cores >= request_cpus then copied_cores
        end as voted_cores,
        case
            when is_assignment_old then 0
            when not ran_here then null
            when assigned_count = request_gpus then assigned_count
            when assigned_count is null and matched_gpus = request_gpus then matched_gpus
            when has_exited and request_gpus > gpus_provisioned and used_gpus > gpus_provisioned
                then greatest(valid_count(request_gpus), assigned_count)
            else greatest(valid_count(gpus_provisioned), assigned_count)
        end as voted_gpus,
        case
            when not ran_here then null
            when matched_memory_mib >= asked_memory_mib and claimed_memory_mib < asked_memory_mib
                then matched_memory_mib
            -- Its slot was far too small for it, and for what it asked. Removed jobs can have outgrown one.
            when claimed_memory_mib < asked_memory_mib and case
                when claimed_memory_mib < least_slot_memory_mib()
                    then has_exited or used_memory_mib > 2 * claimed_memory_mib
                else has_exited and used_memory_mib between 2 * claimed_memory_mib and asked_memory_mib
            end then valid_mib(asked_memory_mib)
        end as voted_memory_mib
    from witnesses
),

sizes as (
    select
        *,
        greatest(
            coalesce(
                last_epoch.node_cores,
                voted_cores,
                cores_per_node(cpus_provisioned, slot_cpus, matched_cpus, request_cpus, original_cpus)
            ),
            seen_run.cores
        ) as known_cores,
        greatest(
            coalesce(
                last_epoch.node_gpus, voted_gpus, gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus)
            ),
            seen_run.gpus
        ) as node_gpus,
        greatest(
            coalesce(last_epoch.slot_memory_mib, voted_memory_mib, claimed_memory_mib), seen_run.memory_mib
        ) as slot_memory_mib,
        coalesce(last_epoch.nodes, case when listed_nodes = max_hosts then listed_nodes end, claimed_nodes)
            as nodes,
        -- A job that is resized between its runs can keep its first Provisioned values.
        not is_single_run
        and (seen_run.cores > cpus_provisioned or seen_run.gpus > gpus_provisioned) is not true and case
            when last_epoch is null then coalesce(matched_cores, original_cpus) is not null
            else (
                last_epoch.provisioned is not distinct from {cores: cpus_provisioned, gpus: gpus_provisioned}
            )
        end as may_be_stale
    from votes
)

select
    ad_hash,
    coalesce(known_cores, 1) as node_cores,
    node_gpus,
    case
        when node_gpus > 0 then coalesce(last_epoch.gpu_ids, cut_text(assigned_gpus, longest_identifier()))
    end as gpu_ids,
    slot_memory_mib,
    coalesce(slot_memory_mib, last_epoch.requested_memory_mib, requested_memory_mib) as node_memory_mib,
    nodes,
    -- What the one run before it had, where the ad still shows that.
    case
        when attempts != 2 then null
        when is_assignment_old then assigned_count
        when may_be_stale then valid_count(gpus_provisioned)
    end as first_gpus,
    -- A parallel job's ad gives the size of one node, and its nodes can differ.
    (claimed_nodes != nodes or listed_nodes != nodes or listed_nodes != max_hosts) is true as has_mixed_nodes,
    concat(
        case when known_cores is null then 'cores_assumed ' end,
        case
            when greatest(cpus_provisioned, slot_cpus, request_cpus, gpus_provisioned) > highest_count()
                then 'absurd_cores '
            when not ran_here then null
            when may_be_stale and (cpus_provisioned != known_cores or gpus_provisioned != node_gpus)
                and coalesce(copied_cores = known_cores, true)
                then 'stale_slot_size '
            else concat(
                case
                    when positive_count(cpus_provisioned) != known_cores or copied_cores != known_cores
                        then 'disputed_cores '
                end,
                case
                    when gpus_provisioned != node_gpus
                        or assigned_count != node_gpus and not is_assignment_old
                        or last_epoch.gpu_ids != cut_text(assigned_gpus, longest_identifier())
                        or last_epoch.node_gpus > 0
                        and coalesce(gpus_provisioned, assigned_count, request_gpus, 0) = 0
                        then 'disputed_gpus '
                end
            )
        end,
        case
            when ran_here and provisioned_memory_mib is not null
                and (provisioned_memory_mib is distinct from slot_memory_mib)
                then 'disputed_memory '
        end,
        case when has_mixed_nodes then 'mixed_nodes ' end
    ) as size_flags
from sizes

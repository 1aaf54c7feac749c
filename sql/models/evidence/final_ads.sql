-- One row per job, as its final ad has it. The schedd and the shadow write that by the access point's
-- clock, and the owner can edit nearly all of it. Its figures stand only where is_unanimous is true.
-- materialized: table
-- unique: ad_hash
with epochs as (
    select global_job_id, born_date, count(*) as epoch_count, any_value(epoch_runs) as epoch
    from epoch_runs
    group by global_job_id, born_date
),

claims as (
    select
        ads.*,
        epoch_count,
        epoch,
        source_schedd,
        seen,
        -- A router's copy of a job inherits the signs of the slots that the original had.
        epoch_count is not null or had_a_slot(last_remote_host, slot_cpus) and not (
            is_routed and job_universe = 9 and grid_resource is not null
            and coalesce(weighted_wall_seconds, 0) = 0
        ) is true as had_slot,
        -- A CE removes completed jobs that nobody collects; they keep their CompletionDate.
        coalesce(job_status, 4) = 4
        or (completion_date = end_unix or agree(end_unix - current_start_date, committed_seconds)) is true
        and completion_date > 0 is true as has_exited,
        sum_of_known(user_cpu_seconds, system_cpu_seconds) as last_cpu_seconds,
        cores_per_node(cpus_provisioned, slot_cpus, matched_cpus, request_cpus, original_cpus) as node_cores,
        gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus) as node_gpus,
        cut_text(coalesce(last_remote_host, remote_host), longest_identifier()) as slot,
        label(last_remote_pool) as pool
    from counted_job_ads as ads
    left join epochs using (global_job_id, born_date)
    left join queue_peaks using (global_job_id, born_date, owner)
    left join foreign_ids using (load_id, ad_hash)
    where is_in_slice and not is_incoming
)

select
    ad_hash,
    global_job_id,
    coalesce(source_schedd, schedd) as schedd,
    try_cast(cluster_id as bigint) as cluster_id,
    try_cast(proc_id as bigint) as proc_id,
    job_universe,
    -- A schedd can give local jobs a slot. One on the access point itself is no worker's.
    had_slot and case
        when job_universe = 12
            then (host_of(coalesce(epoch.slot, slot)) is distinct from host_of(claims.schedd))
        else true
    end as ran_here,
    case
        when ran_here then true
        when job_universe in (7, 12) then false
        -- A grid job ran elsewhere, unless a CE handed it to this site's batch system.
        when job_universe = 9 then is_routed and regexp_matches(
            coalesce(grid_resource, ''), '(?i)^(batch +)?(slurm|pbs|lsf|sge|nqs|flux)\b'
        )
        else true
    end as is_billable,
    job_status,
    case when has_exited and coalesce(exit_by_signal, 0) != 1 then try_cast(exit_code as integer) end as code,
    case when has_exited and exit_by_signal = 1 then try_cast(exit_signal as integer) end as signal,
    case
        when not has_exited then 'removed'
        when exit_by_signal = 1 then 'killed by a signal'
        when code != 0 then 'failed'
        else 'succeeded'
    end as outcome,
    queued_unix,
    started_unix,
    end_unix,
    end_day,
    remote_wall_seconds as wall_seconds,
    last_cpu_seconds as cpu_seconds,
    node_cores,
    1 as nodes,
    node_gpus,
    case when node_gpus > 0 then cut_text(assigned_gpus, longest_identifier()) end as gpu_ids,
    valid_mib(provisioned_memory_mib) as slot_memory_mib,
    valid_mib(request_memory_mib) as requested_memory_mib,
    slot,
    pool,
    machine_attributes,
    epoch_count is not null as has_epochs,
    -- It ran once, to its end, in one slot, and all that speaks of that run says the same.
    (
        job_status = 4 and job_universe = 5 and routed_to_job_id is null and all_remote_hosts is null
        and coalesce(job_starts, 1) = 1 and coalesce(shadow_starts, 1) = 1
        and started_unix = current_start_date
        and remote_wall_seconds between 0 and ten_years_seconds()
        and agree(remote_wall_seconds, end_unix - current_start_date)
        and coalesce(last_wall_seconds = remote_wall_seconds, true)
        and last_cpu_seconds between 0 and 2 * remote_wall_seconds * node_cores
        and coalesce(
            sum_of_known(cumulative_user_cpu_seconds, cumulative_system_cpu_seconds) = last_cpu_seconds, true
        )
        and node_cores = cpus_provisioned and coalesce(slot_cpus = node_cores, true)
        and greatest(node_cores, request_cpus, gpus_provisioned, node_gpus) <= most_cores_of_a_machine()
        and coalesce(listed_count(assigned_gpus) = node_gpus, true)
        and coalesce(request_gpus <= node_gpus, true)
        and coalesce(provisioned_memory_mib between coalesce(asked_memory_mib, 0) and most_memory_mib(), true)
        and not regexp_matches(machine_attributes, '(?i)match_|memory')
        and (
            epoch_count is null
            or epoch_count = 1 and epoch.start_unix = current_start_date
            and agree(epoch.seconds, remote_wall_seconds)
            and epoch.node_cores = node_cores and epoch.node_gpus = node_gpus and epoch.nodes = 1
            and epoch.slot = slot and epoch.machine_attributes = machine_attributes
            and (epoch.pool is not distinct from pool)
            and (epoch.gpu_ids is not distinct from gpu_ids)
            and epoch.previous_start_unix is null
            and (epoch.slot_memory_mib is not distinct from provisioned_memory_mib)
            and (
                provisioned_memory_mib is not null
                or (epoch.requested_memory_mib is not distinct from request_memory_mib)
            )
        )
        and (
            seen is null
            or seen.wall_seconds + end_unix - seen.seen_unix <= remote_wall_seconds
                + timing_tolerance_seconds()
            and seen.wall_seconds <= remote_wall_seconds + timing_tolerance_seconds()
            and (
                seen.cores > node_cores or seen.gpus > node_gpus or seen.cpu_seconds > last_cpu_seconds
                or seen.memory_mib > coalesce(provisioned_memory_mib, 0)
            ) is not true
        )
    ) is true as is_unanimous,
    concat(
        case when job_status is null then 'partial ' end,
        case
            when greatest(q_date, job_start_date, completion_date, status_date) >= year_2100_unix()
                then 'absurd_date '
            when end_unix != record_date then 'disputed_end '
            when is_queue_time_disputed then 'disputed_queue_time '
        end,
        case
            when source_schedd is not null or has_foreign_cluster or claims.schedd = '' then 'disputed_id '
        end,
        case
            when coalesce(starter_exit_status, epoch_write_date) is not null or job_status not in (3, 4)
                then 'disputed_kind '
        end,
        case
            when (job_universe in (7, 9) or job_universe = 12 and epoch.job_universe != 12) and ran_here
                then 'disputed_universe '
        end,
        case when routed_from_job_id is not null and not is_routed then 'disputed_routing ' end,
        case when has_borrowed_token then 'disputed_token ' end,
        case when unevaluated is not null then 'costly_expression ' end
    ) as flag_text,
    owner_name as owner,
    group_name,
    accounting_user,
    case
        when contains(user_at_domain, '@') then lower(split_part(user_at_domain, '@', -1))
    end as user_domain,
    valid_seconds(coalesce(cumulative_suspension_seconds, 0)) as suspended_seconds,
    project as project_name,
    proxy,
    token,
    secure_token,
    case when is_routed then label(routed_from_job_id) end as routed_from_job_id,
    label(routed_by) as routed_by,
    label(route_name) as route_name,
    identifier(coalesce(container_image, docker_image, singularity_image)) as container,
    try_cast(dagman_job_id as bigint) as dag_cluster_id,
    identifier(dag_node_name) as dag_node_name,
    valid_amount(coalesce(raw_resident_kib / 1024, memory_usage_mib, resident_kib / 1024))
        as used_memory_mib,
    valid_amount(coalesce(average_gpus_used, gpus_used)) as used_gpus,
    valid_amount(request_disk_kib) / 1024 as requested_disk_mib,
    valid_amount(provisioned_disk_kib) / 1024 as slot_disk_mib,
    valid_amount(coalesce(raw_disk_usage_kib, disk_usage_kib)) / 1024 as used_disk_mib,
    valid_count(job_starts) as starts,
    valid_count(holds) as hold_count,
    cut_text(holds_by_reason, 10 * longest_identifier()) as holds_text,
    valid_count(coalesce(hold_code, last_hold_code)) as latest_hold_code,
    fixed_identity,
    fixed_ce_job_id,
    fixed_conditions
from claims

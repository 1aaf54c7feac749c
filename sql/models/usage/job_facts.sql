-- One row per job: its usage and outcome, before any join, and the flags of what is in dispute.
-- materialized: table
-- unique: ad_hash
select
    ad_hash,
    global_job_id,
    coalesce(source_schedd, schedd) as schedd,
    try_cast(cluster_id as bigint) as cluster_id,
    try_cast(proc_id as bigint) as proc_id,
    job_universe,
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
    born_date,
    queued_unix,
    coalesce(started_unix, first_epoch_unix) as started_unix,
    end_unix,
    end_day,
    last_start_unix,
    -- A job can be removed long after its last run.
    case
        when has_exited then end_unix
        else least(end_unix, last_start_unix + ceil(proven_last_seconds)::bigint)
    end as last_end_unix,
    wall_seconds,
    proven_last_seconds as last_run_seconds,
    saved_seconds,
    cpu_seconds,
    node_cores,
    nodes,
    node_gpus,
    -- Where a slot weighs as many as it has cores, the weighted time is in core-seconds.
    case
        when slot_weight = node_cores and nodes = 1 and corrected_wall_seconds is null and not has_reconnected
            then valid_amount(weighted_wall_seconds)
    end as core_seconds,
    coalesce(last_epoch.slot, claimed_slot) as slot,
    case when last_epoch is null then label(last_remote_pool) else last_epoch.pool end as pool,
    coalesce(nullif(last_epoch.machine_attributes, ''), machine_attributes) as machine_attributes,
    case when last_epoch.machine_attributes != jobs.machine_attributes then jobs.machine_attributes end
        as final_attributes,
    owner_name as owner,
    group_name,
    accounting_user,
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
    valid_amount(request_memory_mib) as requested_memory_mib,
    valid_amount(provisioned_memory_mib) as slot_memory_mib,
    valid_amount(coalesce(raw_resident_kib / 1024, memory_usage_mib, resident_kib / 1024))
        as used_memory_mib,
    valid_amount(request_disk_kib) / 1024 as requested_disk_mib,
    valid_amount(provisioned_disk_kib) / 1024 as slot_disk_mib,
    valid_amount(coalesce(raw_disk_usage_kib, disk_usage_kib)) / 1024 as used_disk_mib,
    valid_count(job_starts) as starts,
    valid_count(holds) as hold_count,
    left(holds_by_reason, 10 * longest_identifier()) as holds_text,
    valid_count(coalesce(hold_code, last_hold_code)) as latest_hold_code,
    flag_text,
    fixed_identity,
    fixed_ce_job_id,
    fixed_conditions
from job_flags as jobs

-- One row per job: its usage and outcome, before any join.
-- materialized: table
-- unique: ad_hash
with job_ads as (
    select
        *,
        case
            when job_universe in (7, 12) then false
            -- A grid job ran elsewhere, unless a CE handed it to this site's batch system.
            when job_universe = 9 then routed_from_job_id is not null and regexp_matches(
                coalesce(grid_resource, ''), '(?i)^(batch +)?(slurm|pbs|lsf|sge|nqs|flux)\b'
            )
            else true
        end as is_billable,
        cores_per_node(cpus_provisioned, slot_cpus, matched_cpus, request_cpus, original_cpus)
            as known_node_cores,
        node_count(job_universe, all_remote_hosts, max_hosts) as nodes,
        coalesce(user_cpu_seconds + system_cpu_seconds, user_cpu_seconds, system_cpu_seconds)
            as last_cpu_seconds,
        coalesce(
            cumulative_user_cpu_seconds + cumulative_system_cpu_seconds,
            cumulative_user_cpu_seconds,
            cumulative_system_cpu_seconds
        ) as all_cpu_seconds,
        -- A schedd restart can count a single run's CPU time twice in the cumulative value.
        case
            when coalesce(job_starts, 0) <= 1 and last_cpu_seconds > 0 then last_cpu_seconds
            else coalesce(
                greatest(last_cpu_seconds, all_cpu_seconds), case when wall_seconds = 0 then 0 end
            )
        end as claimed_cpu_seconds,
        -- A CE removes completed jobs that nobody collects; they keep their CompletionDate.
        (job_status is distinct from 3) or valid_unix(completion_date) is not null as has_exited
    from counted_job_ads
    where is_in_slice and not is_incoming
)

select
    ad_hash,
    global_job_id,
    schedd,
    try_cast(cluster_id as bigint) as cluster_id,
    try_cast(proc_id as bigint) as proc_id,
    case job_universe
        when 1 then 'standard' when 5 then 'vanilla' when 7 then 'scheduler' when 9 then 'grid'
        when 10 then 'java' when 11 then 'parallel' when 12 then 'local' when 13 then 'vm'
        else try_cast(job_universe as integer)::text
    end as universe,
    is_billable,
    status,
    case
        when has_exited and (exit_by_signal is distinct from 1) then try_cast(exit_code as integer)
    end as code,
    case when has_exited and exit_by_signal = 1 then try_cast(exit_signal as integer) end as signal,
    case
        when not has_exited then 'removed'
        when exit_by_signal = 1 then 'killed by a signal'
        when code != 0 then 'failed'
        else 'succeeded'
    end as outcome,
    born_date,
    queued_unix,
    started_unix,
    record_date as end_unix,
    valid_unix(current_start_date) as last_start_unix,
    -- A job can be removed long after its last run.
    case
        when has_exited or current_start_date < q_date then record_date
        else least(record_date, last_start_unix + ceil(valid_seconds(last_wall_seconds))::bigint)
    end as last_end_unix,
    wall_seconds,
    valid_seconds(last_wall_seconds) as last_run_seconds,
    nullif(valid_seconds(committed_seconds), 0) as saved_seconds,
    case
        when claimed_cpu_seconds between 0 and most_cpu_seconds(wall_seconds)
            then claimed_cpu_seconds
    end as cpu_seconds,
    coalesce(known_node_cores, 1) as node_cores,
    nodes,
    gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus) as node_gpus,
    coalesce(last_remote_host, remote_host) as slot,
    last_remote_pool as pool,
    machine_attributes,
    owner,
    group_name,
    acct_group_user as accounting_user,
    valid_seconds(coalesce(cumulative_suspension_seconds, 0)) as suspended_seconds,
    project_name,
    proxy_subject,
    proxy_fqan,
    proxy_vo,
    issuer,
    subject,
    groups,
    routed_from_job_id,
    routed_by,
    route_name,
    coalesce(container_image, docker_image, singularity_image) as container,
    try_cast(dagman_job_id as bigint) as dag_cluster_id,
    dag_node_name,
    valid_amount(request_memory_mib) as requested_memory_mib,
    valid_amount(provisioned_memory_mib) as slot_memory_mib,
    valid_amount(coalesce(raw_resident_kib / 1024, memory_usage_mib, resident_kib / 1024))
        as used_memory_mib,
    valid_amount(request_disk_kib) / 1024 as requested_disk_mib,
    valid_amount(provisioned_disk_kib) / 1024 as slot_disk_mib,
    valid_amount(coalesce(raw_disk_usage_kib, disk_usage_kib)) / 1024 as used_disk_mib,
    valid_count(job_starts) as starts,
    valid_count(holds) as hold_count,
    holds_by_reason as holds_text,
    valid_count(coalesce(hold_code, last_hold_code)) as latest_hold_code,
    concat(
        case when job_status is null then 'partial ' end,
        case when wall_seconds is null then 'absurd_wall_time ' end,
        case when wall_seconds > record_date - queued_unix + 3600 then 'wall_exceeds_lifetime ' end,
        case when cpu_seconds is null and claimed_cpu_seconds is not null then 'absurd_cpu_time ' end,
        case
            when cpu_seconds > 2 * (wall_seconds + 60) * node_cores * nodes
                then 'cpu_exceeds_cores '
        end,
        case when known_node_cores is null then 'cores_assumed ' end,
        case
            when greatest(cpus_provisioned, slot_cpus, request_cpus, gpus_provisioned) > highest_count()
                then 'absurd_cores '
        end,
        case
            when greatest(q_date, job_start_date, completion_date, status_date) >= year_2100_unix()
                then 'absurd_date '
        end,
        case when unevaluated is not null then 'costly_expression ' end
    ) as flag_text
from job_ads

-- One row per doubtful job, with the attributes of its final ad that bear on its runs, as they stand.
-- materialized: table
-- unique: ad_hash
select distinct on (ad_hash)
    ad_hash, load_id, global_job_id, born_date, owner, cluster_id, proc_id, job_status,
    q_date, job_start_date, last_start_date, current_start_date, shadow_birth_date, vacate_date, lease_date,
    completion_date, status_date, finished_hook_date, epoch_write_date,
    remote_wall_seconds, last_wall_seconds, weighted_wall_seconds, committed_seconds,
    job_starts, shadow_starts, job_reconnects,
    user_cpu_seconds, system_cpu_seconds, cumulative_user_cpu_seconds, cumulative_system_cpu_seconds,
    cpus_provisioned, slot_cpus, slot_weight, request_cpus, original_cpus, matched_cpus,
    gpus_provisioned, assigned_gpus, request_gpus, provisioned_memory_mib, asked_memory_mib,
    max_hosts, all_remote_hosts, remote_host, remote_pool, last_remote_host, last_remote_pool,
    machine_attributes,
    routed_to_job_id, routed_from_job_id, token_issuer, orig_token_issuer, starter_exit_status, unevaluated
from slice_ads
semi join doubtful_jobs using (ad_hash)

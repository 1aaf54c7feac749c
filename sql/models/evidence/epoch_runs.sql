-- One row per run that an epoch records. A shadow writes these, so later edits of the job miss them.
-- materialized: table
-- unique: global_job_id, born_date, start_unix
select
    global_job_id,
    born_date,
    valid_unix(current_start_date) as start_unix,
    record_date as end_unix,
    (record_date - start_unix)::double as seconds,
    coalesce(valid_amount(user_cpu_seconds), 0) + coalesce(valid_amount(system_cpu_seconds), 0)
        as cpu_seconds,
    cores_per_node(cpus_provisioned, slot_cpus, matched_cpus, request_cpus, original_cpus) as node_cores,
    gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus) as node_gpus,
    node_count(job_universe, all_remote_hosts, max_hosts) as nodes,
    cut_text(remote_host, longest_identifier()) as slot,
    label(remote_pool) as pool,
    machine_attributes
from epoch_ads
semi join slice_job_ids using (global_job_id, born_date)
where valid_unix(current_start_date) between born_date - timing_tolerance_seconds() and record_date
-- A hold by the exit policy, or a reconnection, writes the same run again.
qualify row_number() over (
    partition by global_job_id, born_date, start_unix order by record_date desc, ad_hash
) = 1

-- One row per run of a billable job on a machine.
-- partition: end_day
-- order: job_ended_at, ad_hash, run_number
-- unique: global_job_id, ad_hash, run_number
select
    jobs.global_job_id,
    runs.run_number,
    utc_time(runs.start_unix) as started_at,
    utc_time(runs.end_unix) as ended_at,
    utc_time(jobs.end_unix) as job_ended_at,
    jobs.schedd,
    jobs.owner,
    attributions.vo,
    attributions.project,
    runs.host,
    runs.site,
    case when runs.is_last then jobs.outcome else 'interrupted' end as outcome,
    runs.run_seconds as wall_seconds,
    runs.cpu_seconds,
    runs.cores,
    runs.gpus,
    runs.hepspec_per_core,
    runs.score_type as benchmark_type,
    runs.benchmark_source,
    runs.benchmark_origin,
    columns('_hours$'),
    runs.is_estimated,
    runs.is_offsite,
    jobs.ad_hash,
    least(coalesce(jobs.suspended_seconds / nullif(jobs.wall_seconds, 0), 0), 1) as suspended_share,
    runs.node_memory_mib * runs.nodes as memory_mib,
    runs.cpu_model,
    runs.gpu_model,
    jobs.end_day
from measured_runs as runs
join job_facts as jobs using (ad_hash)
left join job_credentials using (ad_hash)
left join attributions using (credential_id)

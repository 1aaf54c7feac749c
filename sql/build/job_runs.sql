-- One row per run of a billable job on a machine.
select
    jobs.global_job_id,
    runs.run_number,
    utc_time(runs.start_date) as started_at,
    utc_time(runs.end_date) as ended_at,
    utc_time(jobs.end_date) as job_ended_at,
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
    runs.core_hours,
    runs.cpu_seconds / 3600 as cpu_hours,
    runs.gpu_hours,
    runs.hepspec_hours,
    runs.unscaled_core_hours,
    runs.useful_core_hours,
    runs.core_hours - runs.useful_core_hours as wasted_core_hours,
    runs.is_estimated,
    runs.is_offsite,
    jobs.ad_hash
from scored_runs as runs
join job_facts as jobs using (ad_hash)
join job_credentials using (ad_hash)
join attributions using (credential_id)

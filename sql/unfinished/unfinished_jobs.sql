-- One row per job that a reading saw and no history has given, as far as it had come when last seen.
-- only if: queue_readings
-- changes with: job epoch machine queue departure queue_readings lost_listings
select
    jobs.global_job_id,
    states.source,
    jobs.schedd,
    jobs.cluster_id,
    jobs.proc_id,
    jobs.owner,
    jobs.accounting_user,
    jobs.accounting_group,
    jobs.project,
    jobs.vo,
    jobs.ce,
    jobs.ce_job_id,
    jobs.universe,
    case states.job_status
        when 1 then 'idle' when 2 then 'running' when 3 then 'removed' when 4 then 'completed'
        when 5 then 'held' when 6 then 'running' when 7 then 'suspended'
    end as status,
    jobs.queued_at,
    jobs.started_at,
    utc_time(states.record_date) as seen_at,
    case when states.job_status in (3, 4) then jobs.ended_at end as ended_at,
    jobs.wall_seconds,
    jobs.cpu_seconds,
    jobs.suspended_seconds,
    jobs.cores,
    jobs.gpus,
    jobs.host,
    jobs.site,
    jobs.hepspec_per_core,
    jobs.benchmark_source,
    jobs.is_billable,
    jobs.is_offsite,
    jobs.hold_code,
    jobs.flags,
    states.load_id,
    utc_time(states.left_date) as left_by_at,
    states.history_load_id,
    until_the_outcome(alias(columns('_hours$')), columns('_hours$')),
    jobs.ad_hash,
    jobs.is_from_portal,
    jobs.request_memory_mib,
    last_runs.memory_mib,
    last_runs.gpu_model
from jobs
left join (select ad_hash, run_number, memory_mib, gpu_model from job_runs) as last_runs
    on last_runs.ad_hash = jobs.ad_hash and last_runs.run_number = jobs.runs
join sighting_states as states on states.ad_hash = jobs.ad_hash
order by jobs.schedd, jobs.cluster_id, jobs.proc_id, jobs.global_job_id

-- One row per run of the listed days' jobs, with all that its price can depend on.
select
    runs.end_day,
    book_day(runs.ended_at) as run_day,
    runs.project,
    shown_user(jobs.is_from_portal, jobs.accounting_user, jobs.owner) as owner,
    runs.host,
    runs.gpu_model,
    runs.is_offsite,
    runs.wall_seconds,
    runs.cores,
    runs.gpus,
    runs.hepspec_per_core,
    runs.memory_mib,
    runs.is_estimated,
    runs.ad_hash in (select ad_hash from stored.disputed_jobs where not is_correction) as is_disputed,
    judged_runs.met,
    jobs.fixed_conditions,
    runs.run_number
from stored.job_runs as runs
join stored.jobs using (ad_hash)
left join judged_runs using (ad_hash, run_number)

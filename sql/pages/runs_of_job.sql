-- One row per run of the sought job.
select
    run_number, host, started_at, ended_at, outcome, wall_seconds, cores, gpus, gpu_model, memory_mib,
    hepspec_per_core, benchmark_type, benchmark_source,
    '(' || benchmark_origin || ')' as origin, core_hours, hepspec_hours, is_estimated
from runs_of_days
semi join chosen_jobs using (ad_hash)
order by run_number

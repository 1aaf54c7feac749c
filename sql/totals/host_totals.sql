-- One row per month, host and CPU model with runs, with what its scores call for.
select
    month,
    host,
    cpu_model,
    is_offsite,
    sum(runs.unscaled_core_hours) as unscaled_core_hours,
    max(ended_at) filter (runs.unscaled_core_hours > 0) as last_unscaled_at,
    max(hepspec_per_core) as highest_score,
    list_aggregate(list_sort(list(distinct gpu_model)), 'string_agg', chr(10)) as gpu_models
from stored.job_runs as runs
group by all

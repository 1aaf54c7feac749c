-- One row per run, with its measures. Every column that ends in _hours is one, and is added up by
-- jobs, closings, adjustments, the usage views and the reports.
-- unique: ad_hash, run_number
select
    *,
    node_cores::bigint * nodes as cores,
    node_gpus::bigint * nodes as gpus,
    run_seconds * cores / 3600 as core_hours,
    cpu_seconds / 3600 as cpu_hours,
    run_seconds * gpus / 3600 as gpu_hours,
    case when run_seconds = 0 then 0 else run_seconds * cores * hepspec_per_core / 3600 end
        as hepspec_hours,
    case when hepspec_per_core is null then core_hours else 0 end as unscaled_core_hours,
    useful_seconds * cores / 3600 as useful_core_hours,
    core_hours - useful_core_hours as wasted_core_hours
from scored_runs

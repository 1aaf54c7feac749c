-- One row per host and span of time in which its machine ads gave the same score and size.
select
    host,
    utc_time(nullif(first_date, 0)) as first_seen_at,
    utc_time(nullif(last_date, 0)) as last_seen_at,
    score as hepspec_per_core,
    benchmark_type,
    origin as benchmark_origin,
    cores,
    gpus,
    memory_mib,
    gpu_model,
    cpu_model
from stored.machine_spans

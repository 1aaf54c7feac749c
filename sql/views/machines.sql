-- One row per host and stretch of time in which its machine ads gave the same score and size.
select
    host,
    make_timestamp(nullif(first_date, 0) * 1000000) as first_seen_at,
    make_timestamp(nullif(last_date, 0) * 1000000) as last_seen_at,
    score as hepspec_per_core,
    benchmark_type,
    origin as benchmark_origin,
    cores,
    gpus,
    memory_mib
from stored.machine_spans

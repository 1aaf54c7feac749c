-- One row per row of the host table, as the latest build read it.
select
    pattern,
    score_per_core as hepspec_per_core,
    benchmark_type,
    cores::integer as cores,
    nullif(valid_from, date '0001-01-01') as valid_from,
    nullif(valid_to, date '9999-12-31') as valid_to,
    line,
    cpu_model,
    gpu_model
from stored.host_table

-- One row per set of machine attributes that tells of its CPU or its GPUs.
-- materialized: table
-- unique: attributes_id
with found as (
    select
        attributes_id,
        label(regexp_replace(copied_value(name, value, cpu_model_attribute), '\s+', ' ', 'g')) as named_cpu,
        copied_value(name, value, 'CpuFamily') as family,
        copied_value(name, value, 'CpuModelNumber') as model_number,
        copied_value(name, value, 'CpuCacheSize') as cache_kib,
        copied_value(name, value, 'DetectedCpus') as threads,
        coalesce(copied_value(name, value, 'Microarch'), copied_value(name, value, 'Arch')) as architecture,
        label(
            coalesce(
                copied_value(name, value, 'GPUs_DeviceName'), copied_value(name, value, 'CUDADeviceName')
            )
        ) as gpu_model
    from attribute_values
    cross join settings
    group by attributes_id
)

select
    attributes_id,
    named_cpu,
    -- Many products share a family and a model number. The count of threads also tells SMT on from off.
    -- Microarch changes with HTCondor's version, so it only stands in where those numbers are missing.
    case
        when threads is not null then label(concat(
            coalesce('family ' || family || ' model ' || model_number, lower(architecture)),
            ' cache ' || cache_kib,
            ' threads ' || threads
        ))
    end as stock_cpu,
    gpu_model
from found
where coalesce(named_cpu, model_number, architecture, gpu_model) is not null

-- One row per GPU or MIG slice that a host has advertised, with its model.
-- materialized: table
-- unique: host, device, gpu_model
-- only if: machine_files
-- changes with: machine
with lines as (
    select host, record_date, unnest(regexp_extract_all(gpu_lines, '.+')) as line from host_ads
),

sightings as (
    select
        host,
        device_key(regexp_extract(line, '(?i)^(?:GPUs_)?(\w+?)(?:DeviceName)? = ', 1)) as device,
        label(regexp_extract(line, '(?i)DeviceName\s*=\s*"([^"]*)"', 1)) as gpu_model,
        record_date as first_date
    from lines
    union all
    select host, device, gpu_model, first_date from built_host_gpus
)

select host, device, gpu_model, min(first_date) as first_date
from sightings
where host is not null and gpu_model is not null
group by host, device, gpu_model
order by host, device, gpu_model

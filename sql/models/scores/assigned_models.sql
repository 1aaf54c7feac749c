-- One row per run with GPUs that its machine's ads name one by one. Several models are joined by a plus.
-- materialized: table
-- skipped unless: host_gpus
-- columns: ad_hash ubigint, run_number integer, gpu_model text
-- unique: ad_hash, run_number
with devices as (
    select ad_hash, run_number, host, end_unix, unnest(regexp_extract_all(gpu_ids, '[^,\s]+')) as id
    from runs
    where gpu_ids is not null
),

named as (
    select
        ad_hash,
        run_number,
        -- An id such as CUDA0 can go to another card.
        coalesce(
            arg_max(gpu_model, first_date) filter (first_date <= end_unix), arg_min(gpu_model, first_date)
        ) as gpu_model
    from devices
    join host_gpus on host_gpus.host = devices.host and host_gpus.device = device_key(id)
    group by ad_hash, run_number, id
)

select ad_hash, run_number, string_agg(distinct gpu_model, ' + ' order by gpu_model) as gpu_model
from named
group by ad_hash, run_number

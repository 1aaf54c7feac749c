-- One row per span of time in which a host kept advertising the same score, size and hardware.
-- Built spans stand in for the ads that made them, so a night's work does not grow with the years.
-- unique: host, first_date
-- only if: machine_files
-- changes with: machine
with observations as (
    select
        host,
        record_date as first_date,
        record_date as last_date,
        {
            score: score,
            benchmark_type: benchmark_type,
            origin: origin,
            cores: valid_count(total_cpus),
            gpus: valid_count(total_gpus),
            memory_mib: valid_amount(total_memory_mib),
            gpu_model: gpu_model,
            cpu_model: coalesce(named_cpu, stock_cpu)
        } as state,
        bool_or(is_pilot or glidein_sites.last_site is not null) over same_second as has_glideins,
        max(lower(label(collectors))) over same_second as collectors
    from host_ads
    left join ad_scores using (attributes_id)
    left join glidein_sites using (attributes_id)
    left join ad_hardware using (attributes_id)
    where host is not null
    window same_second as (partition by host, record_date)
    qualify row_number() over (partition by host, record_date order by score is null, state desc) = 1
    union all
    select
        host,
        first_date,
        last_date,
        {
            score: score,
            benchmark_type: benchmark_type,
            origin: origin,
            cores: cores,
            gpus: gpus,
            memory_mib: memory_mib,
            gpu_model: gpu_model,
            cpu_model: cpu_model
        },
        has_glideins,
        collectors
    from built_machine_spans
),

span_starts as (
    select
        *,
        -- A host that nobody heard from for over a week was out of service.
        (state is distinct from lag(state) over in_time)
        or first_date - lag(last_date) over in_time > host_absence_seconds() as starts_span
    from observations
    window in_time as (partition by host order by first_date)
),

span_members as (
    select *, count(*) filter (starts_span) over (partition by host order by first_date) as span
    from span_starts
)

select
    host,
    min(first_date) as first_date,
    max(last_date) as last_date,
    unnest(any_value(state)),
    bool_or(has_glideins) as has_glideins,
    max(collectors) as collectors
from span_members
group by host, span
order by host, first_date

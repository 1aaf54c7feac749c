-- One row per stretch of time in which a host kept advertising the same score and size.
-- Earlier spans stand in for the ads that made them, so a night's work does not grow with the years.
create or replace table machine_spans as
with sightings as (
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
            memory_mib: valid_amount(total_memory_mib)
        } as state
    from machine_ads
    left join ad_scores using (attributes_id)
    where host is not null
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
            memory_mib: memory_mib
        }
    from earlier_spans
),

marked as (
    select
        *,
        -- A host that nobody heard from for over a week was out of service.
        state is distinct from lag(state) over in_time
        or first_date - lag(last_date) over in_time > 8 * 86400 as starts_span
    from sightings
    window in_time as (partition by host order by first_date)
),

numbered as (
    select *, count(*) filter (starts_span) over (partition by host order by first_date) as span
    from marked
)

select host, min(first_date) as first_date, max(last_date) as last_date, unnest(any_value(state))
from numbered
group by host, span
order by host, first_date;

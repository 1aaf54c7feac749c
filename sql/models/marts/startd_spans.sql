-- One row per startd and span of time in which it kept its size. A host can run several startds.
-- unique: host, startd, first_date
-- only if: machine_files
-- changes with: machine
with observations as (
    select
        host,
        -- A slot's name is SLOT@HOST, or SLOT@STARTD_NAME@HOST.
        lower(regexp_extract(coalesce(name, ''), '@(.*)@', 1)) as startd,
        record_date as first_date,
        record_date as last_date,
        max({cores: valid_count(total_cpus), gpus: valid_count(total_gpus)}) as size
    from host_ads
    where host is not null
    group by all
    union all
    select host, startd, first_date, last_date, {cores: cores, gpus: gpus} from built_startd_spans
),

span_starts as (
    select
        *,
        (size is distinct from lag(size) over in_time)
        or first_date - lag(last_date) over in_time > host_absence_seconds() as starts_span
    from observations
    window in_time as (partition by host, startd order by first_date)
),

span_members as (
    select *, count(*) filter (starts_span) over (partition by host, startd order by first_date) as span
    from span_starts
)

select host, startd, min(first_date) as first_date, max(last_date) as last_date, unnest(any_value(size))
from span_members
group by host, startd, span
order by host, startd, first_date

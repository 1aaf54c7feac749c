-- One row per host and unbroken series of readings of the farm in which it had one size.
-- only if: host_state_loads
-- changes with: host_state
with readings as (
    select seen_date, row_number() over (order by seen_date) as reading from farm_totals
),

pieces as (
    select * from built_host_presences
    union all by name
    select
        host,
        is_pilot,
        busy_cores + idle_cores + draining_cores as cores,
        busy_gpus + idle_gpus + draining_gpus as gpus,
        seen_date as first_date,
        seen_date as last_date,
        1 as readings
    from new_host_states
    join readings on readings.seen_date = new_host_states.record_date
),

-- Within a series, the readings so far and those that held the host grow together.
series as (
    select
        pieces.*,
        readings.reading - sum(pieces.readings) over (
            partition by host, is_pilot, cores, gpus order by last_date rows unbounded preceding
        ) as readings_missed
    from pieces
    join readings on readings.seen_date = pieces.last_date
)

select
    host,
    is_pilot,
    cores,
    gpus,
    min(first_date) as first_date,
    max(last_date) as last_date,
    sum(readings)::bigint as readings
from series
group by host, is_pilot, cores, gpus, readings_missed
order by host, first_date

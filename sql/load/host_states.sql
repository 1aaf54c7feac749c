-- One row per new reading of the farm and host in it: what its cores and GPUs were doing.
-- A dynamic slot is part of its parent, and a backfill slot offers the same cores again.
with slots as (
    select
        *,
        coalesce(valid_unix(last_heard_date), valid_unix(daemon_date), listing.written_date) as heard_date,
        host_of(case when contains(name, '@') then name else coalesce(machine, name) end) as host
    from listed_slots
    cross join listing
    where
        lower(coalesce(my_type, 'machine')) in ('machine', 'slot')
        and lower(coalesce(slot_type, '')) != 'dynamic'
        and greatest(is_dynamic, is_backfill, is_offline, is_absent, 0) = 0
        and host is not null
),

-- A file may hold the ads of many readings. Those of one reading are minutes apart.
reading_starts as (
    select
        *,
        not is_one_reading and heard_date - lag(heard_date) over (order by heard_date) > reading_gap_seconds()
            as starts_reading
    from slots
),

readings as (
    select *, count(*) filter (starts_reading) over (order by heard_date) as reading from reading_starts
),

sizes as (
    select
        *,
        max(heard_date) over (partition by reading) as record_date,
        lower(state) in ('claimed', 'preempting') is true
        and coalesce(is_partitionable, 0) = 0
        and lower(coalesce(slot_type, '')) != 'partitionable' as is_taken_whole,
        is_draining = 1 is true or lower(state) = 'drained' is true as drains,
        coalesce(valid_count(total_slot_cpus), valid_count(cpus), 0) as slot_cores,
        coalesce(valid_count(total_slot_gpus), valid_count(gpus), 0) as slot_gpus,
        case when is_taken_whole then 0 else least(valid_count(cpus), slot_cores) end as free_cores,
        case when is_taken_whole then 0 else least(valid_count(gpus), slot_gpus) end as free_gpus
    from readings
    qualify row_number() over (partition by reading, host, name order by heard_date desc) = 1
)

select
    host,
    record_date,
    bool_and(is_pilot_slot(coalesce(name, ''))) as is_pilot,
    sum(slot_cores - free_cores)::integer as busy_cores,
    sum(free_cores * (not drains)::integer)::integer as idle_cores,
    sum(free_cores * drains::integer)::integer as draining_cores,
    sum(free_cores * (not drains and lower(state) = 'owner' is true)::integer)::integer as closed_cores,
    sum(
        free_cores * (
            not drains and lower(state) = 'owner' is not true and memory_mib < least_slot_memory_mib() is true
        )::integer
    )::integer as starved_cores,
    sum(slot_gpus - free_gpus)::integer as busy_gpus,
    sum(free_gpus * (not drains)::integer)::integer as idle_gpus,
    sum(free_gpus * drains::integer)::integer as draining_gpus
from sizes
where record_date > coalesce(previous_date, 0) and record_date <= latest_credible_date
group by host, record_date
order by record_date, host

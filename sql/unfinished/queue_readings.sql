-- One row per reading of a queue, with the first whole read of its history that came after it.
-- materialized: table
-- changes with: queue_readings
with readings as (
    select load_id, stream, polled_source(source) as source, schedd, number, unnest(queue)
    from loads
    where queue is not null and not is_voided
),

history_reads as (
    select
        *,
        -- A copy of a history is as old as its last record, but none is believed to lag for days.
        case when copied_date is not null then greatest(copied_date, started_date - overdue_seconds()) end
            as known_until_date
    from loads
    where follows_queue_number is not null and len(errors) = 0 and not is_voided
),

numbers_so_far as (
    select distinct source, seen_date, max(number) over (partition by source order by seen_date) as number
    from readings
),

reaches as (
    select
        reads.source,
        coalesce(reads.schedd, '') as schedd,
        case
            when reads.known_until_date is null then reads.follows_queue_number
            else least(reads.follows_queue_number, coalesce(readings.number, 0))
        end as last_number,
        arg_min(reads.load_id, reads.number) as load_id
    from history_reads as reads
    asof left join numbers_so_far as readings
        on readings.source = reads.source and readings.seen_date <= reads.known_until_date
    group by all
)

select readings.*, reaches.load_id as history_load_id
from readings
asof left join reaches
    on reaches.source = readings.source
    and reaches.schedd = coalesce(readings.schedd, '')
    and reaches.last_number >= readings.number
order by readings.stream, readings.number

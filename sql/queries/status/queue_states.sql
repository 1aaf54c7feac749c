-- One row per queue that was ever polled: its latest reading, and why the last poll failed if it did.
with polls as (
    select
        polled_source(source) as polled,
        schedd,
        stream_name(polled, schedd) as source_name,
        nullif(array_to_string(arg_max(errors, number), ' '), '') as error
    from stored.loads
    where source_kind = 'queue' and not is_voided
    group by source, schedd
    -- A collector that was down at first leaves a stream that its schedds then replace.
    qualify (schedd is distinct from '*') or count(schedd) over (partition by polled) = 1
),

readings as (
    select *, stream_name(source, schedd) as source_name
    from stored.queue_readings
    qualify number = max(number) over (partition by stream)
),

usage as (
    select source as source_name, sum(core_hours) as core_hours from queued_jobs group by all
)

select
    polled as section,
    source_name as source,
    utc_time(readings.seen_date) as seen_at,
    readings.running_jobs,
    readings.idle_jobs,
    readings.held_jobs,
    readings.finished_jobs,
    coalesce(core_hours, 0) as core_hours,
    error
from polls
semi join stored.configured_sources on is_stream_of(polled, polls.schedd, configured_sources)
left join readings using (source_name)
left join usage using (source_name)
order by polls.source_name

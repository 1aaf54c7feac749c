-- One row per schedd and day, with how many jobs left its queue by its own counters.
-- These start again with the daemon. Only a span whose history has been read is judged.
with readings as (
    select *
    from stored.queue_readings
    where submitted_jobs is not null and history_load_id is not null
    qualify
        number = max(number) over (partition by stream, daemon_start_date, utc_day(counted_date))
        or number = min(number) over (partition by stream, daemon_start_date)
)

select
    stream_name(source, schedd) as source,
    is_ce,
    schedds,
    utc_time(lag(counted_date) over in_time) as from_at,
    utc_time(counted_date) as until_at,
    submitted_jobs - counted_jobs - lag(submitted_jobs - counted_jobs) over in_time as left_jobs,
    lag(finished_jobs) over in_time as earlier_finished_jobs
from readings
window in_time as (partition by stream, daemon_start_date order by number)
qualify until_at > from_at

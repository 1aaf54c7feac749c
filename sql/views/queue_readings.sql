-- One row per reading of a queue, with the number of jobs in each state.
select
    stream_name(source, schedd) as source,
    utc_time(seen_date) as seen_at,
    jobs,
    idle_jobs,
    running_jobs,
    held_jobs,
    finished_jobs,
    load_id
from stored.queue_readings

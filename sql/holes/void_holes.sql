-- One row per voided load and month with jobs of this site that have not been read again.
-- only if: stored.voided_jobs
with live_schedds as (
    select files.stream, unnest(files.schedds) as schedd
    from stored.file_index as files
    anti join stored.voided using (load_id)
),

lost as (
    select
        load_id,
        loads.stream,
        voided_jobs.jobs,
        utc_time(nullif(first_date, 0)) as first_at,
        utc_time(coalesce(last_date, greatest(first_date, loads.finished_date))) as last_at
    from stored.voided_jobs
    join stored.loads using (load_id)
    -- A schedd of which nothing else is kept was read by mistake, unless its source has no other.
    where
        voided_jobs.schedd is null
        or was_damaged
        or voided_jobs.schedd in (select schedd from live_schedds)
        or (
            loads.stream not in (select stream from live_schedds)
            and loads.stream in (select name from source_states where is_configured)
        )
)

select
    load_id || ':voided' as hole_id,
    'voided_jobs' as kind,
    stream as source,
    min(first_at) as from_at,
    max(last_at) as until_at,
    sum(jobs)::bigint as jobs,
    'the load was voided, and no other load holds these jobs' as cause
from lost
group by load_id, stream, book_month(first_at), book_month(last_at)

-- One row per load and span of months in which the jobs of its unsettled rejects can have ended.
-- only if: stored.rejects
with reads as (
    select
        load_id,
        stream,
        min(finished_date) over (
            partition by stream order by number rows between current row and unbounded following
        ) as capped_date,
        finished_date,
        -- A job can come late, so this is the end of a job that was read, and not the time of a run.
        case when command = 'run' then max(least(newest_job_date, started_date)) filter (
            command = 'run' and newest_job_date is not null
        ) over (partition by stream order by number rows between unbounded preceding and 1 preceding)
        end as previous_date
    from stored.loads
),

dated_rejects as (
    select
        load_id,
        stream,
        reason,
        coalesce(
            whole_unix(ad_attr(ad, 'CompletionDate')), whole_unix(ad_attr(ad, 'EnteredCurrentStatus'))
        ) as end_date,
        coalesce(whole_unix(ad_attr(ad, 'QDate')), valid_unix(id_unix(global_job_id))) as queued_date,
        greatest(end_date, case
            when capped_date >= greatest(end_date, queued_date, previous_date, 0) then capped_date
            when finished_date >= greatest(end_date, queued_date, previous_date, 0) then finished_date
            else epoch(utc_now())
        end) as read_date,
        -- Where a file ends too soon, later jobs went with the rest of it. An export runs backwards.
        regexp_matches(reason, '^the (file|JSON|XML) ends') and input != 'per_job_dir'
            and not regexp_matches(place, 'history\.\d+\.\d+$') as is_cut,
        case
            when is_cut and not contains(reason, 'banner') then null
            else utc_time(coalesce(end_date, queued_date, previous_date))
        end as from_at,
        utc_time(case when is_cut then read_date else coalesce(end_date, read_date) end) as until_at
    from rejects
    join reads using (load_id)
    -- Job owners can write hook files, which are never billed.
    where not is_settled and input != 'hook_dir'
)

select
    load_id as hole_id,
    'rejects' as kind,
    stream as source,
    min(from_at) as from_at,
    max(until_at) as until_at,
    count(*) as jobs,
    min(reason) as cause
from dated_rejects
group by
    load_id, stream, book_month(dated_rejects.from_at), book_month(dated_rejects.until_at)

-- One row per gap or unread file. Its jobs were written after the job before it and before we read,
-- whatever the dates of the jobs that survived.
-- only if: stored.gaps
with bounds as (
    select
        gaps.*,
        greatest(gaps.after_date, gaps.before_date) as newest_date,
        -- A clock that ran ahead is put right by the later loads, and one that lagged by the jobs.
        (
            select min(later.finished_date)
            from stored.loads as later
            where
                later.stream = gaps.stream
                and later.number >= coalesce(case when unread_file is null then last_number end, gaps.number)
                and later.finished_date >= coalesce(newest_date - date_tolerance_seconds(), 0)
        ) as read_date,
        (
            select arg_max(earlier.started_date, earlier.number)
            from stored.loads as earlier
            where earlier.stream = gaps.stream and earlier.number < gaps.number and len(earlier.errors) = 0
        ) as previous_read_date
    from stored.gaps
)

select
    gap_id as hole_id,
    case when unread_file is null then 'gap' else 'unread_file' end as kind,
    stream as source,
    widened_number,
    utc_time(case when after_date is not null then least(
        after_date, before_date, epoch(late_day),
        case when after_date > coalesce(read_date, finished_date) then previous_read_date end
    ) end) as from_at,
    utc_time(greatest(newest_date, coalesce(read_date, epoch(utc_now())))) as until_at,
    case
        when unread_file is not null or after_date is null or before_date is null then cause
        else printf(
            '%s. The break lies between %s and %s UTC', cause,
            minute_text(utc_time(least(after_date, before_date))), minute_text(utc_time(newest_date))
        )
    end as cause
from bounds

-- One row per configured source of jobs that failed in its last run, or is overdue.
select
    name as hole_id,
    case when error is null then 'unread_source' else 'failed_source' end as kind,
    name as source,
    read_at as from_at,
    error as cause
from source_states
where
    is_configured
    and source_states.source != 'machine-ads'
    and (
        error is not null
        or read_at is null
        or book_month(read_at) < month_of(book_today())
        or epoch(utc_now() - read_at) > overdue_seconds()
    )

-- One row per line of a closed month: today's with the sign 1, and the booked ones with -1.
with lines as (
    select *, jobs as current_jobs, 1 as sign from current_lines
    union all by name
    select *, 0 as current_jobs, -1 as sign
    from closed_lines
    where book_day(ended_at) in (select day from batch_days)
)

select
    global_job_id,
    ended_at,
    schedd,
    owner,
    vo,
    project,
    ce,
    is_offsite,
    jobs,
    current_jobs,
    sign,
    -- A month that was closed before a measure existed has no figure of it to adjust.
    case when list_contains(frozen_measures, alias(columns('_hours$'))) then columns('_hours$') end
from lines
join closed_months on closed_months.first_day = date_trunc('month', book_day(ended_at))

-- One row per break in a history that no other input of that schedd covers.
select
    gaps.gap_id,
    gaps.load_id,
    gaps.source,
    schedd_of(coalesce(gaps.before_job_id, gaps.after_job_id)) as schedd,
    gaps.input,
    gaps.after_job_id,
    gaps.before_job_id,
    -- A job can reach history late, so the bounds' end times may come in either order.
    utc_time(case when gaps.after_date is not null then least(gaps.after_date, gaps.before_date) end)
        as from_at,
    utc_time(greatest(gaps.after_date, coalesce(gaps.before_date, gaps.finished_date::bigint)))
        as until_at,
    utc_time(gaps.finished_date) as found_at,
    gaps.cause,
    resolutions.note,
    resolutions.note is null as is_open
from stored.gaps
left join stored.resolutions on is_accepted_by(gaps.gap_id, gaps.widened_number, resolutions)
where gaps.unread_file is null

-- One row per break in a history that no other input of that schedd covers.
select
    gaps.gap_id,
    gaps.load_id,
    gaps.source,
    split_part(coalesce(gaps.before_job_id, gaps.after_job_id), '#', 1) as schedd,
    gaps.input,
    gaps.after_job_id,
    gaps.before_job_id,
    -- A job can reach history late, so the bounds' end times may come in either order.
    make_timestamp(
        case when gaps.after_date is not null then least(gaps.after_date, gaps.before_date) end * 1000000
    ) as from_at,
    make_timestamp(
        greatest(gaps.after_date, coalesce(gaps.before_date, gaps.finished_date::bigint)) * 1000000
    ) as until_at,
    make_timestamp((gaps.finished_date * 1000000)::bigint) as found_at,
    gaps.cause,
    resolutions.note,
    resolutions.note is null as is_open
from stored.gaps
left join stored.resolutions on resolutions.subject = gaps.gap_id

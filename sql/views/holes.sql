-- One row per reason to think that jobs are missing, and span of months in which they can have ended.
-- Every command takes its verdict from this view.
with found as (
    select * from gap_holes
    union all by name
    select * from reject_holes
    union all by name
    select * from void_holes
    union all by name
    select * from damage_holes
    union all by name
    select * from routing_holes
    union all by name
    select * from queue_holes
    union all by name
    select * from source_holes
)

select
    hole_id,
    kind,
    source,
    from_at,
    until_at,
    book_month(from_at) as first_month,
    book_month(until_at) as last_month,
    jobs,
    core_hours,
    cause,
    resolutions.note,
    resolutions.note is null as is_open
from found
left join stored.resolutions on is_accepted_by(found.hole_id, found.widened_number, resolutions)
order by from_at nulls first, hole_id, until_at

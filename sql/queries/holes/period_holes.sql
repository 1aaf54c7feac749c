-- One row per hole that touches the period.
select
    hole_id,
    kind,
    source,
    case when bool_and(from_at is not null) then min(from_at) end as from_at,
    max(until_at) as until_at,
    sum(jobs)::bigint as jobs,
    sum(core_hours order by core_hours) as core_hours,
    min(cause) as cause,
    note,
    is_open
from holes
semi join period
    on coalesce(book_day(holes.from_at) <= last_day, true)
    and coalesce(book_day(holes.until_at) >= first_day, true)
group by hole_id, kind, source, note, is_open
order by min(holes.from_at) nulls first, hole_id

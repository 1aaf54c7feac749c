-- One row per allocation that has begun.
-- only if: stored.allocations
select * exclude (days), coalesce(valid_to < book_today(), false) as has_ended
from allocation_states
where coalesce(valid_from <= book_today(), true)
order by project, line

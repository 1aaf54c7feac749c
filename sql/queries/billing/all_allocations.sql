-- One row per allocation.
-- only if: stored.allocations
select
    * exclude (days),
    coalesce(valid_from <= book_today(), true) as has_begun,
    coalesce(valid_to < book_today(), false) as has_ended
from allocation_states
order by project, line

-- One row per allocation that was lately overdrawn, or that runs out before its time or soon, with no
-- other to draw on.
-- only if: stored.allocations
select allocation_states.* exclude (days, last_used_on)
from allocation_states
cross join books_span
where
    (remaining < 0 or used_after_end > 0) and last_used_on > books_span.last_day - 3 * pace_days()
    or coalesce(valid_to >= books_span.last_day, true) and not has_successor
    and runs_out_on <= coalesce(valid_to, books_span.last_day + 3 * pace_days())
order by runs_out_on, project, line

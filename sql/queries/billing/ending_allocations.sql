-- One row per allocation that is still valid, and is used up or will be before its time or soon.
-- only if: stored.allocations
select allocation_balances.*
from allocation_balances
cross join books_span
where
    coalesce(valid_to >= books_span.last_day, true)
    and runs_out_on <= coalesce(valid_to, books_span.last_day + 3 * pace_days())
order by runs_out_on, project

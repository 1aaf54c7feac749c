-- One row that stands in for allocation_clock, so that allocations are shown as at the period's end.
select
    books_span.first_day,
    least(period.last_day, greatest(books_span.last_day, period.first_day)) as last_day,
    period.last_day as counted_until
from period
cross join books_span

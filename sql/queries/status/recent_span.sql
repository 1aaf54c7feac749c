-- One row that stands in for pledge_span: the last whole days. The books' first day is seldom whole.
select greatest(first_day + 1, book_today() - pace_days()) as first_day, book_today() - 1 as last_day
from books_span
where books_span.first_day is not null

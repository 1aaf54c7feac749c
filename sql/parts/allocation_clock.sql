-- One row: the days from which a pace is taken, and the last whose usage counts. A statement has its own.
select first_day, last_day, book_today() as counted_until from books_span

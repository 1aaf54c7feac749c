-- One row: the first and the last day of the books. A clock that ran ahead does not move the last.
select min(end_day) as first_day, max(end_day) filter (end_day <= book_today()) as last_day
from job_totals

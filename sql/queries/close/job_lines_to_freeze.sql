-- One row per job of the month that is being closed.
select *
from closing_lines
where is_in_period(book_day(ended_at))
order by ended_at, global_job_id

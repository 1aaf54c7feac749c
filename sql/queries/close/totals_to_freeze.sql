-- One row with the totals of the month that is being closed.
select count(*) as jobs, coalesce(fsum(columns('_hours$')), 0)
from job_lines_to_freeze

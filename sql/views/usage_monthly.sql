-- One row per month, VO, project, owner and schedd. A job belongs to the month of its end.
select
    strftime(end_day, '%Y-%m') as month,
    vo,
    project,
    owner,
    schedd,
    sum(jobs)::bigint as jobs,
    sum(columns('_hours$'))
from job_totals
group by all

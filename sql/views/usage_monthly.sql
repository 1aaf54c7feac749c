-- One row per month, VO, project, owner and schedd. A job belongs to the month of its end.
select
    month,
    vo,
    project,
    owner,
    schedd,
    count(*) as jobs,
    sum(columns('_hours$'))
from stored.jobs
group by all

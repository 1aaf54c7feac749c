-- One row per set of projects whose names differ only in case.
select list(distinct project order by project) as spellings
from job_totals
group by lower(project)
having count(distinct project) > 1
order by spellings

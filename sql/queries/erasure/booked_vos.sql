-- One row per VO with jobs, in lower case.
select distinct lower(vo) as vo
from job_totals

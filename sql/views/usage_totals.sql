-- One row per day of the jobs' end, VO, project, owner, accounting group, schedd, CE, size and place.
-- These totals are stored, so they answer at once however many jobs there are.
select
    end_day as day,
    strftime(end_day, '%Y-%m') as month,
    * exclude (end_day)
from job_totals

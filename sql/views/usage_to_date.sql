-- One row per day, VO, project, owner and schedd, once for finished work and once for that of jobs
-- which no history has given yet.
select day, vo, project, owner, schedd, is_provisional, sum(columns('_hours$'))
from work_days
group by all

-- One row per VO and project, with the sums of a closing's lines.
select vo, project, count(*) as jobs, coalesce(fsum(columns('_hours$')), 0)
from frozen_jobs
group by vo, project

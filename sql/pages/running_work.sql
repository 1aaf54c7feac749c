-- One row per VO and project with jobs in a queue.
select
    vo,
    project,
    count(*) filter (status in ('running', 'suspended')) as running,
    count(*) filter (status = 'idle') as idle,
    count(*) filter (status = 'held') as held,
    sum(core_hours) as core_hours_so_far,
    max(seen_at) as seen_at
from queued_jobs
group by all
order by core_hours_so_far desc, vo, project

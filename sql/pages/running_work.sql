-- One row per VO and project with jobs in a queue.
select
    vo,
    project,
    count(*) filter (status = 'running') as running_jobs,
    sum(cores) filter (status = 'running')::bigint as running_cores,
    sum(gpus) filter (status = 'running')::bigint as running_gpus,
    count(*) filter (status = 'suspended') as suspended_jobs,
    count(*) filter (status = 'idle') as idle_jobs,
    count(*) filter (status = 'held') as held_jobs,
    sum(core_hours) as core_hours_so_far,
    max(seen_at) as seen_at
from chosen_queued_jobs
group by all
order by core_hours_so_far desc, vo, project

-- One row per month and owner: how much of the cores and memory that they asked for they used.
select
    month,
    owner,
    count(*) as jobs,
    sum(core_hours) as core_hours,
    sum(cpu_hours) / sum(core_hours) filter (cpu_hours is not null) as cpu_efficiency,
    sum(used_memory_mib * wall_seconds) filter (request_memory_mib > 0)
    / nullif(sum(request_memory_mib * wall_seconds) filter (used_memory_mib is not null), 0)
        as memory_efficiency,
    sum(greatest(request_memory_mib - used_memory_mib, 0) * wall_seconds) / 1024 / 3600
        as unused_memory_gib_hours
from stored.jobs
where jobs.core_hours > 0
group by month, owner

-- One row per job size: how much of the cores and memory that the jobs asked for they used.
select
    size,
    count(*) as jobs,
    sum(cpu_hours) / sum(core_hours) filter (cpu_hours is not null) as cpu_efficiency,
    sum(used_memory_mib * wall_seconds) filter (request_memory_mib > 0)
    / nullif(sum(request_memory_mib * wall_seconds) filter (used_memory_mib is not null), 0)
        as memory_efficiency
from chosen_jobs
where core_hours > 0
group by size
order by jobs desc, size

-- One row per month and project: how much of the cores and memory that its jobs asked for they used.
select
    month,
    project,
    count(*) as jobs,
    sum(core_hours) as core_hours,
    sum(cpu_hours) / sum(timed_core_hours) as cpu_efficiency,
    sum(used_mib_seconds) / nullif(sum(asked_mib_seconds), 0) as memory_efficiency,
    sum(unused_mib_seconds) / 1024 / 3600 as unused_memory_gib_hours
from job_efficiency
group by month, project

-- One row per job with core-hours, with the terms whose sums say how well it used what it asked for.
select
    month,
    project,
    owner,
    core_hours,
    cpu_hours,
    case when cpu_hours is not null then core_hours end as timed_core_hours,
    case when request_memory_mib > 0 then used_memory_mib * wall_seconds end as used_mib_seconds,
    case when used_memory_mib is not null then request_memory_mib * wall_seconds end as asked_mib_seconds,
    greatest(request_memory_mib - used_memory_mib, 0) * wall_seconds as unused_mib_seconds
from stored.jobs
where core_hours > 0

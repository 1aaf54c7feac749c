-- One row per month of the period, project and user, with what a statement says of their jobs.
with measured as (
    select
        month,
        project,
        shown_user(accounting_user, owner) as owner,
        core_hours,
        gpu_hours,
        hepspec_hours,
        cpu_hours,
        wasted_core_hours,
        case when cpu_hours is not null then core_hours end as timed_core_hours,
        case when is_billable then wall_seconds / 3600 end as wall_time,
        wall_time * held_memory_gib(provisioned_memory_mib, request_memory_mib, nodes) as memory_gib_hours,
        case when used_memory_mib is not null then wall_time * request_memory_mib / 1024 end
            as asked_memory_gib_hours,
        wall_time * greatest(request_memory_mib - used_memory_mib, 0) / 1024 as unused_memory_gib_hours
    from stored.jobs
    where is_period_month(month)
)

select month, project, owner, count(*) as jobs, exact_sum(columns('_hours$'))::double
from measured
group by month, project, owner
order by month, project, owner

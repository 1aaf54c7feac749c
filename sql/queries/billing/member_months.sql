-- One row per month of the period, project and user, with what a statement says of their jobs.
with memory as (
    select ad_hash, sum((wall_seconds * memory_mib / 1024 / 3600)::decimal(38, 12)) as memory_gib_hours
    from stored.job_runs
    where is_period_month(month)
    group by ad_hash
),

measured as (
    select
        month,
        project,
        shown_user(is_from_portal, accounting_user, owner) as owner,
        core_hours,
        gpu_hours,
        hepspec_hours,
        cpu_hours,
        -- What the site's evictions cost a job that succeeded is not its owner's doing.
        case when outcome != 'succeeded' then wasted_core_hours end as wasted_core_hours,
        case when cpu_hours is not null then core_hours end as timed_core_hours,
        case when is_billable then wall_seconds / 3600 end as wall_time,
        memory_gib_hours,
        case when used_memory_mib is not null then wall_time * request_memory_mib / 1024 end
            as asked_memory_gib_hours,
        wall_time * greatest(request_memory_mib - used_memory_mib, 0) / 1024 as unused_memory_gib_hours
    from stored.jobs
    left join memory using (ad_hash)
    where is_period_month(month)
)

select month, project, owner, count(*) as jobs, exact_sum(columns('_hours$'))::double
from measured
group by month, project, owner
order by month, project, owner

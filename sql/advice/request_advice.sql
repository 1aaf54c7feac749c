-- One row per project, user and resource whose request should change: the size at which most is at stake.
-- The peak is what 99 in 100 of those jobs stayed within, since an average hides the jobs that need most.
with uses as (
    select
        project,
        owner,
        wall_seconds,
        unnest(['memory', 'cores', 'gpus']) as resource,
        unnest([request_memory_mib, cores / nodes, gpus / nodes]) as asked,
        unnest([
            used_memory_mib,
            cpu_seconds / wall_seconds / nodes,
            gpu_efficiency * gpus / nodes
        ]) as used
    from advised_jobs
    -- A short job is mostly its start.
    where is_billable and wall_seconds >= 300 and nodes > 0
),

sizes as (
    select
        project,
        owner,
        resource,
        asked,
        count(*) as jobs,
        quantile_disc(used, 0.99) as peak,
        case resource
            when 'memory' then greatest(ceil(peak * 1.2 / 256), 1) * 256
            when 'cores' then greatest(ceil(peak - 0.05), 1)
            else greatest(ceil(peak - 0.01), 0)
        end as advised,
        exact_sum(wall_seconds / 3600)::double as hours
    from uses
    where asked > 0 and used is not null
    group by project, owner, resource, asked
)

select project, owner, resource, jobs, asked, peak, advised
from sizes
where
    jobs >= 5 and hours >= 5
    and (advised <= 0.6 * asked or peak > asked * case resource when 'memory' then 1 else 1.25 end)
qualify row_number() over (
    partition by project, owner, resource order by hours * abs(asked - advised) desc, asked
) = 1
order by project, owner, resource

-- One row per priced or granted resource and group of runs that no rate can tell apart.
-- NULL seconds stand for an amount that is unknown.
-- materialized: table
with needs as (
    select bool_or(host is not null) as hosts, bool_or(included_per_core > 0) as memory_per_core
    from (select host, included_per_core from stored.rates union all select host, 0 from stored.allocations)
),

sums as (
    select
        end_day,
        run_day,
        project,
        owner,
        case when needs.hosts then host end as priced_host,
        gpu_model,
        is_offsite is true and not charge_offsite as is_free_offsite,
        {
            met: coalesce(met, ''),
            fixed: coalesce(fixed_conditions, ''),
            run_number: case when fixed_conditions is null then 0 else run_number end
        } as outcomes,
        bool_or(is_estimated) as is_estimated,
        bool_or(is_disputed) as is_disputed,
        sum(exact(wall_seconds * cores)) as core_seconds,
        [
            core_seconds,
            sum(exact(wall_seconds * gpus)),
            sum(exact(wall_seconds * cores * hepspec_per_core)),
            sum(exact(wall_seconds * memory_mib / 1024))
        ] as amounts
    from priced_runs
    cross join needs
    cross join billing_settings
    where wall_seconds > 0
    group by
        end_day, run_day, project, owner, priced_host, gpu_model, is_free_offsite, outcomes,
        case when needs.memory_per_core then memory_mib / cores end,
        hepspec_per_core is null, memory_mib is null
),

resources as (
    select
        * exclude (amounts, priced_host),
        priced_host as host,
        unnest(['core_hours', 'gpu_hours', 'hepspec_hours', 'memory_gib_hours']) as resource,
        unnest(amounts) as unit_seconds
    from sums
)

select *, row_number() over () as usage_id
from resources
where
    (unit_seconds is distinct from 0)
    and resource in (select rates.resource from stored.rates union select unit from stored.allocations)

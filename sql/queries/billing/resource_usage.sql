-- One row per priced or granted resource and group of runs that no rate can tell apart.
-- NULL seconds stand for an amount that is unknown.
-- materialized: table
with needs as (
    select bool_or(host is not null) as hosts, bool_or(included_per_core > 0) as memory_per_core
    from stored.rates
),

runs as (
    select
        runs.end_day,
        runs.project,
        shown_user(jobs.accounting_user, jobs.owner) as owner,
        case when needs.hosts then runs.host end as host,
        judged_jobs.outcomes,
        held_memory_gib(jobs.provisioned_memory_mib, jobs.request_memory_mib, jobs.nodes) as memory_gib,
        runs.wall_seconds,
        runs.cores,
        runs.gpus,
        runs.hepspec_per_core,
        case when needs.memory_per_core then memory_gib / runs.cores end as gib_per_core
    from stored.job_runs as runs
    join stored.jobs using (ad_hash)
    join judged_jobs using (ad_hash)
    cross join needs
    where runs.wall_seconds > 0
),

sums as (
    select
        end_day,
        project,
        owner,
        host,
        outcomes,
        sum(exact(wall_seconds * cores)) as core_seconds,
        [
            core_seconds,
            sum(exact(wall_seconds * gpus)),
            sum(exact(wall_seconds * cores * hepspec_per_core)),
            sum(exact(wall_seconds * memory_gib))
        ] as amounts
    from runs
    group by
        end_day, project, owner, host, outcomes, gib_per_core, hepspec_per_core is null, memory_gib is null
),

resources as (
    select
        * exclude (amounts),
        unnest(['core_hours', 'gpu_hours', 'hepspec_hours', 'memory_gib_hours']) as resource,
        unnest(amounts) as unit_seconds
    from sums
)

select *, row_number() over () as usage_id
from resources
where
    (unit_seconds is distinct from 0)
    and resource in (select rates.resource from stored.rates union select unit from stored.allocations)

-- One row per name that a filter can have, the largest first.
-- materialized: table
with sums as (
    select vo, project, owner, schedd, ce, size, sum(core_hours) as core_hours
    from usage_totals
    group by all
),

names as (
    select
        unnest(['vo', 'project', 'user', 'schedd', 'ce', 'size']) as dimension,
        unnest([vo, project, owner, schedd, ce, size]) as name,
        core_hours
    from (from sums union all by name select distinct vo, project, owner, schedd, ce from queued_jobs)
    union all
    select unnest(['project', 'department']), unnest([project, department]), 0 from projects
    union all
    select 'project', project, 0 from allocations
    union all
    select unnest(['hardware', 'host']), unnest([generation, host]), 0 from capacity
)

select dimension, name
from names
where name is not null
group by dimension, name
order by sum(core_hours) desc nulls last, name

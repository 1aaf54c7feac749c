-- One row per name that a filter offers: the 200 largest of each kind.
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
    from sums
    union all
    select 'department', department, 0 from projects
    union all
    select 'hardware', generation, 0 from capacity
)

select dimension, name
from names
where name is not null
group by dimension, name
qualify row_number() over (partition by dimension order by sum(core_hours) desc, name) <= 200
order by dimension, name

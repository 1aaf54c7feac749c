-- One row per allocation, the most used first.
-- materialized: table
select
    project,
    unit,
    used::double / nullif(granted, 0) as used_share,
    used,
    granted,
    remaining,
    runs_out_on,
    valid_from,
    valid_to
from allocation_balances
where lower(project) = (select lower(coalesce(choice.project, allocation_balances.project)) from choice)
order by used_share desc, project

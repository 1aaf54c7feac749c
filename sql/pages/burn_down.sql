-- One row per allocation of the project and day with usage.
-- materialized: table
select *
from allocation_history
where lower(project) = (select lower(choice.project) from choice)
order by line, day

-- One row per name of a CE's own schedd. Its CE is NULL if several share the name.
-- materialized: table
-- changes: every day
-- unique: schedd
select schedd, case when min(ce) = max(ce) then min(ce) end as ce
from (select ce, unnest(own_schedds) as schedd from known_ces)
group by schedd

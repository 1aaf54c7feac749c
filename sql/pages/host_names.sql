-- One row per host that ran work.
-- materialized: table
select distinct 'host' as dimension, host as name
from host_months
where host is not null
order by name

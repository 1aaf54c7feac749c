-- One row per load of a CE's records.
-- materialized: table
-- unique: load_id
-- feeds: ce_loads
select distinct load_id, ce
from files
join ce_sources using (source)
where is_ce

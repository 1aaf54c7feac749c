-- One row per load of a CE's records.
-- materialized: table
-- unique: load_id
select distinct load_id, ce
from files
join ce_sources using (source)
where is_ce

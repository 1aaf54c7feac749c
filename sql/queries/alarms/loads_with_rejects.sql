-- One row per load that rejected a record.
select load_id
from loads
where rejected > 0

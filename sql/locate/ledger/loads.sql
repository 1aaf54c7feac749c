-- One row per load.
-- unique: load_id
select *, load_id in (select voided.load_id from voided) as is_voided
from load_index

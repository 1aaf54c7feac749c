-- One row per file and day on which the ids of some of its jobs were made.
select path, kind, columns_digest, is_voided, is_changed, unnest(born_days) as day
from files

-- One row per source.
select *
from source_health

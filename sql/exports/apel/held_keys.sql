-- One row per key of the section that the server holds.
select *
from latest_keys
where not is_withdrawn

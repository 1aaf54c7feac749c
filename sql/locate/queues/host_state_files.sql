-- One row per new file with readings of the farm.
-- opens: host_state as new_host_states
select path, kind, columns_digest
from files
where kind = 'host_state' and is_changed and not is_voided

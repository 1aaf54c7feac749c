-- One row per new file of jobs that left a listing. Its rows stand or fall with the load that saw them.
-- opens: departure as new_departures
select path, kind, columns_digest, days
from files
where kind = 'departure' and is_changed

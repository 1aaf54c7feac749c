-- One row per record of the section that the server can take and does not hold under an erased name, in order.
select text
from apel_records
anti join erased_matches using (key)
where fault is null
order by key

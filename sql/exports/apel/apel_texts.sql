-- One row per record of the section that the server can take, in order.
select text
from apel_records
where fault is null
order by key

-- One row per source, and per schedd of a remote one, in order.
select *
from sources
order by source, schedd

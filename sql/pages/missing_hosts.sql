-- One row per spell in which the readings lacked a host, newest first.
-- materialized: table
select *
from absent_hosts
order by last_missed_at desc, host

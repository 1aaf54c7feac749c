-- One row per load of the latest 500 that are no polls.
-- materialized: table
select load_id, command, started_at, records_read, stored, already_known, rejected, is_voided, error
from loads
where command != 'poll'
order by started_at desc, load_id
limit 500

-- One row per hole and span of months, the open ones first.
-- materialized: table
select
    hole_id, kind, is_open, first_month, last_month, jobs, core_hours,
    concat_ws('. ', cause, note) as cause
from holes
order by is_open desc, from_at desc

-- One row per reading of the farm in the last two months of the chosen days, newest first.
-- materialized: table
select
    seen_at, installed_cores, busy_cores, idle_cores,
    closed_cores, starved_cores, draining_cores, absent_cores
from farm_states
semi join choice on book_day(seen_at) between greatest(first_day, last_day - 62) and last_day
order by seen_at desc

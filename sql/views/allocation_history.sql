-- One row per allocation and day on which jobs used some of it, with what was then left.
select
    project,
    unit,
    end_day as day,
    amount as granted,
    used,
    amount - used as remaining,
    nullif(valid_from, date '0001-01-01') as valid_from,
    nullif(valid_to, date '9999-12-31') as valid_to,
    line
from allocation_days
join stored.allocations using (line)
order by line, day

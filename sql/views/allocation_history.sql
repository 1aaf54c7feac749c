-- One row per allocation and day on which runs used some of it, with what was then left.
select
    project, unit, step.day as day, granted, step.used as used, granted - step.used as remaining, valid_from,
    valid_to, line, name
from (select *, unnest(days) as step from allocation_states)
order by line, day

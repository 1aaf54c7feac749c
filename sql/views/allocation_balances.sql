-- One row per allocation: what is used and left, and when it runs out at the pace of the last 30 days.
select project, unit, granted, used, remaining, runs_out_on, valid_from, valid_to, line, name, host, running
from allocation_states
order by project, unit, valid_from nulls first, line

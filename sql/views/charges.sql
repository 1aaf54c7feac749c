-- One row per month, project, user, resource and rate, as the books stand today.
select month, project, owner, resource, in_hours(unit_seconds) as quantity, rate, amount
from charge_lines
where rate is not null

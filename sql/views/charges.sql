-- One row per month, project, user, resource and rate, as the books stand today. Free hours and manual
-- charges have rows too, so sum(amount) is what is owed.
select month, project, owner, resource, in_hours(unit_seconds) as quantity, rate, amount, name
from charge_lines
where amount is not null

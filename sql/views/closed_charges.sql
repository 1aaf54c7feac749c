-- One row per charge that a closing froze.
select month, project, owner, resource, in_hours(unit_seconds) as quantity, rate, amount, name
from stored.closed_charge_lines
where amount is not null

-- One row per month, project, user and cause of usage of a priced resource that is not charged.
select
    month,
    project,
    owner,
    resource,
    in_hours(unit_seconds) as quantity,
    in_hours(core_seconds) as core_hours,
    cause,
    is_refused
from charge_lines
where amount is null

-- One row per line of a closing's charges.csv.
select
    audit_text(project) as project,
    audit_text(resource) as resource,
    audit_value(unit_seconds) as unit_seconds,
    audit_value(rate) as rate,
    audit_value(amount) as amount
from frozen_charges

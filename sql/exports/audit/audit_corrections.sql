-- One row per line of a closing's corrections.csv.
select
    audit_text(month) as month,
    audit_text(project) as project,
    audit_text(resource) as resource,
    audit_value(unit_seconds) as unit_seconds,
    audit_value(rate) as rate,
    audit_value(amount) as amount
from frozen_corrections

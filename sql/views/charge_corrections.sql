-- One row per change to a closed month's charges. closed_charges plus these equal charges.
select
    month,
    reported_in,
    is_booked,
    cause,
    project,
    owner,
    resource,
    in_hours(unit_seconds) as quantity,
    rate,
    amount,
    name
from correction_lines

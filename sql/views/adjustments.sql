-- One row per change to a job of a closed month. Closed figures plus these equal today's totals.
with changes as (
    select *, true as is_booked from stored.booked_adjustments
    union all by name
    select adjustments.*, next_open_month as reported_in, false as is_booked
    from stored.adjustments
    join stored.closings using (month)
)

select
    month,
    reported_in,
    is_booked,
    cause,
    * exclude (month, reported_in, is_booked, cause)
from changes

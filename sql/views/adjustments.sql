-- One row per change to a job of a closed month. Closed figures plus these equal today's totals.
with changes as (
    select *, true as is_booked from stored.booked_adjustments
    union all by name
    select adjustments.* exclude (end_day), next_open_month as reported_in, false as is_booked
    from stored.adjustments
    join stored.closings using (month)
)

select
    month,
    reported_in,
    is_booked,
    -- Days are built apart, so a job whose end moved looks withdrawn on one and late on another.
    case
        when cause in ('late job', 'job withdrawn')
            and sum(jobs) over (partition by global_job_id, month, reported_in) = 0
            then 'usage corrected'
        else cause
    end as cause,
    * exclude (month, reported_in, is_booked, cause)
from changes

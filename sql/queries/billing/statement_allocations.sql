-- One row per allocation that is valid in the period, or after whose end the period has usage.
select allocation_states.*
from allocation_states
cross join period
where
    coalesce(valid_from <= period.last_day, true)
    and (
        coalesce(valid_to >= period.first_day, true) or used_after_end > 0
        and last_used_on >= period.first_day
    )
order by project, valid_to < period.first_day is true, unit != 'money', unit, valid_to, valid_from, line

-- One row with the total of the period's disputes.
select count(*) as jobs, exact_sum(core_hours_at_stake)::double as core_hours_at_stake
from disputed_usage
where is_in_period(ended_at)

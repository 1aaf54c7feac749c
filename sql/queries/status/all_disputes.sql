-- One row with the total of all disputes.
select count(*) as jobs, exact_sum(core_hours_at_stake)::double as core_hours_at_stake
from disputed_usage

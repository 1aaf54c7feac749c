-- One row with the total of the period's disputes.
select coalesce(sum(jobs), 0)::bigint as jobs, exact_sum(core_hours_at_stake)::double as core_hours_at_stake
from dispute_totals
where flag is null and is_in_period(end_day)

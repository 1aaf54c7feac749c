-- One row with the total of all disputes, in which each job counts once.
-- only if: dispute_totals
select sum(jobs)::bigint as jobs, exact_sum(core_hours_at_stake)::double as core_hours_at_stake
from dispute_totals
where flag is null

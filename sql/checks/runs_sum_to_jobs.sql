-- error: The runs of a day's jobs do not sum to those jobs.
-- next step: Run: condor-ledger rebuild
-- only if: imbalances
select end_day as day, hours_over
from imbalances
where hours_over is not null
order by all

-- error: A job stands in jobs more than once.
-- next step: Run: condor-ledger rebuild
-- only if: imbalances
select repeated_job_id as global_job_id
from imbalances
where repeated_job_id is not null
order by all

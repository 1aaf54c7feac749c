-- One row per rejected job that has a whole copy. Only the days that changed are looked at again.
-- unique: global_job_id, born_date
-- only if: rejecting_loads
-- changes with: job reject
select global_job_id, born_date
from rejected_records
semi join ads_near_rejects using (global_job_id, born_date)
union
select global_job_id, born_date
from built_settled_rejects
where utc_day(born_date) not in (select day from reject_days)
order by global_job_id, born_date

-- One row per stored copy of a job that gained or lost a copy or an epoch.
create or replace table touched_copies as
select global_job_id, cluster_id, proc_id, valid_date(q_date) as q_date, record_date
from related_ads
semi join changed_ads using (global_job_id);

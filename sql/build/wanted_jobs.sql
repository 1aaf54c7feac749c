-- One row per stored copy of a job that ended on one of the batch's days.
create or replace table wanted_jobs as
select global_job_id, born_date, routed_from_job_id, valid_date(q_date) as q_date
from day_ads;

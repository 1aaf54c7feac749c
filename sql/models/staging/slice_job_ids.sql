-- One row per stored copy of a job that ended in the time slice, with what finds its relatives.
-- materialized: table
select global_job_id, born_date, routed_from_job_id, q_date
from slice_ads

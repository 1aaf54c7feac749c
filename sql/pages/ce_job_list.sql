-- One row per CE job with the sought id.
select global_job_id as job, ce, owner, status, ended_at, routed_to_job_id
from chosen_ce_jobs
order by ended_at desc, global_job_id

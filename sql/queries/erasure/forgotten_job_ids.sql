-- One row per job that is erased for its person's sake, and not for its age.
select distinct global_job_id
from erased_records
where is_forgotten and global_job_id is not null

-- One row per job that is erased for its person's sake, and not for its age, with what it is booked to.
select
    global_job_id,
    max(fixed_identity ->> 'fqan') as fqan,
    max(fixed_identity ->> 'project') as project,
    max(fixed_conditions) as fixed_conditions,
    bool_or(has_ended) as has_ended
from erased_records
where is_forgotten and global_job_id is not null
group by global_job_id

-- error: A job stands in jobs more than once. Run: condor-ledger rebuild
with repeated_ids as (
    select hash(global_job_id) as id_hash from jobs group by id_hash having count(*) > 1
)

select global_job_id, count(*) as rows
from jobs
-- Hashes are far quicker to group than ids, and rule out nearly every job.
semi join repeated_ids on id_hash = hash(global_job_id)
-- An owner can give a job the id of another, and cannot give it the other's cluster or owner.
group by
    global_job_id,
    cluster_id,
    proc_id,
    owner,
    case when id_unix(global_job_id) is null then queued_at end
having count(*) > 1

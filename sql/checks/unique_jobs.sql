-- error: A job stands in jobs more than once. Run: condor-ledger rebuild
select global_job_id, count(*) as rows
from jobs
-- An owner can give a job the id of another, and cannot give it the other's cluster or owner.
group by
    global_job_id,
    cluster_id,
    proc_id,
    owner,
    case when id_unix(global_job_id) is null then queued_at end
having count(*) > 1

-- error: A job stands in jobs more than once. Run: condor-ledger rebuild
select global_job_id, count(*) as rows
from jobs
group by
    global_job_id,
    case when id_unix(global_job_id) is null then queued_at end
having count(*) > 1

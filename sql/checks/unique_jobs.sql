-- error: A job stands in jobs more than once. Run: condor-ledger rebuild
select global_job_id, count(*) as rows
from jobs
group by
    global_job_id,
    case when not regexp_matches(global_job_id, '#\d+\.\d+#\d+$') then queued_at end
having count(*) > 1

-- One row per file of jobs, epochs or departures that came or was voided since the last build.
-- A departure stands or falls with the earlier poll that saw the job.
-- opens: job epoch departure as changed_ads, job as changed_job_ads
select path, kind, columns_digest
from files
where
    (is_changed and kind in ('job', 'epoch', 'departure'))
    or (kind = 'departure' and stream in (select stream from loads semi join newly_voided using (load_id)))

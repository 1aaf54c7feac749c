-- One row per file of jobs or epochs that came or was voided since the last build.
-- opens: job epoch as changed_ads, job as changed_job_ads
select path, kind, columns_digest
from files
where is_changed and kind in ('job', 'epoch')

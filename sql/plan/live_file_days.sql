-- One row per live file of jobs and day on which some of them ended.
select path, kind, columns_digest, rows, rows / len(days) as estimated_jobs, unnest(days) as day
from files
where kind = 'job' and not is_voided

-- warning: Some jobs claim impossible values, or contradict their other records.
-- next step: See the view disputed_jobs.
-- only if: dispute_totals
select flag, jobs
from disputes_by_flag

-- One row per job that the period counts.
select jobs.*
from stored.jobs
semi join report_window on end_day <= counted_until
where is_period_month(month)

-- One row per job that the period counts.
select jobs.*
from jobs
semi join report_window on ended_at::date <= counted_until
where is_period_month(month)

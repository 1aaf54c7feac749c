-- One row per executed job.
select *, cpu_hours / nullif(core_hours, 0) as cpu_efficiency
from stored.jobs_with_site_columns

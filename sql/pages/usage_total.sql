-- One row with the totals.
select
    sum(core_hours) as core_hours,
    sum(hepspec_hours) as hepspec_hours,
    sum(gpu_hours) as gpu_hours,
    sum(jobs)::bigint as jobs
from chosen_usage

-- One row per month, VO, project, owner and schedd. A job belongs to the month of its end.
select
    month,
    vo,
    project,
    owner,
    schedd,
    count(*) as jobs,
    sum(core_hours) as core_hours,
    sum(cpu_hours) as cpu_hours,
    sum(gpu_hours) as gpu_hours,
    sum(hepspec_hours) as hepspec_hours,
    sum(unscaled_core_hours) as unscaled_core_hours,
    sum(useful_core_hours) as useful_core_hours,
    sum(wasted_core_hours) as wasted_core_hours
from jobs
group by all

-- One row per UTC day, VO, project, owner and schedd, with usage spread over the days it ran on.
select
    day,
    vo,
    project,
    owner,
    schedd,
    sum(core_hours) as core_hours,
    sum(cpu_hours) as cpu_hours,
    sum(gpu_hours) as gpu_hours,
    sum(hepspec_hours) as hepspec_hours,
    sum(unscaled_core_hours) as unscaled_core_hours,
    sum(useful_core_hours) as useful_core_hours,
    sum(wasted_core_hours) as wasted_core_hours
from run_days
group by all

-- One row per closed month, cause, VO and project, of the changes that the period reports
-- and of those to its own months.
select
    month,
    in_period(month) as is_in_period,
    cause,
    vo,
    project,
    count(distinct global_job_id) as jobs_affected,
    sum(jobs) as jobs,
    exact_sum(core_hours) as core_hours,
    exact_sum(cpu_hours) as cpu_hours,
    exact_sum(gpu_hours) as gpu_hours,
    exact_sum(hepspec_hours) as hepspec_hours,
    exact_sum(unscaled_core_hours) as unscaled_core_hours
from adjustments
where (in_period(reported_in) or in_period(month)) and is_covered(vo, project)
group by month, cause, vo, project
order by month, cause, vo, project

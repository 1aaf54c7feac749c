-- One row per month, VO and project.
select
    strftime(end_day, '%Y-%m') as month,
    vo,
    project,
    sum(jobs)::bigint as jobs,
    exact_sum(core_hours)::double as core_hours,
    exact_sum(hepspec_hours)::double as hepspec_hours
from job_totals
group by all

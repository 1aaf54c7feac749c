-- One row per closed month, cause, VO and project, of the changes that the period reports
-- and of those to its own months.
select
    month,
    is_period_month(month) as is_in_period,
    cause,
    -- A month may have been closed before long names were cut.
    left(vo, longest_label()) as vo,
    left(project, longest_label()) as project,
    count(distinct global_job_id) as jobs_affected,
    sum(jobs) as jobs,
    exact_sum(columns('_hours$'))
from adjustments
where (is_period_month(reported_in) or is_period_month(month)) and is_covered(vo, project)
group by month, cause, left(vo, longest_label()), left(project, longest_label())
order by month, cause, vo, project

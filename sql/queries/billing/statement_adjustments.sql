-- One row per project, closed month and cause of a change in its usage that the period reports.
select project, month, cause, sum(jobs)::bigint as jobs, exact_sum(columns('^(core|gpu)_hours$'))::double
from adjustments
where is_period_month(reported_in)
group by project, month, cause
having sum(adjustments.jobs) != 0 or core_hours != 0 or gpu_hours != 0
order by project, month, cause

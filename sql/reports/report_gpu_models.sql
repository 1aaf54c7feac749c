-- One row per model of GPU that the period's jobs held.
select gpu_model, count(distinct ad_hash) as jobs, exact_sum(gpu_hours) as gpu_hours
from stored.job_runs
semi join report_window on end_day <= counted_until
where is_period_month(month) and is_covered(vo, project) and job_runs.gpu_hours > 0
group by gpu_model
order by gpu_hours desc, gpu_model

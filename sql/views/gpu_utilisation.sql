-- One row per month and model of GPU: the time that jobs held them against the time they were installed.
select
    strftime(day, '%Y-%m') as month,
    gpu_model,
    count(distinct host) as hosts,
    sum(day_length * gpus) as installed_gpu_hours,
    coalesce(sum(host_days.gpu_hours), 0) as gpu_hours,
    coalesce(sum(host_days.gpu_hours), 0) / installed_gpu_hours as utilisation
from host_days
where gpus > 0
group by strftime(day, '%Y-%m'), gpu_model

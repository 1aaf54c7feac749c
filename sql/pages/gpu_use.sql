-- One row per model of GPU, over the whole months of the chosen days.
-- materialized: table
select
    coalesce(gpu_model, 'Unknown') as gpu_model,
    sum(gpu_hours) / sum(installed_gpu_hours) as utilisation,
    sum(gpu_hours) as gpu_hours,
    sum(installed_gpu_hours) as installed_gpu_hours
from chosen_gpu_utilisation
group by all
order by installed_gpu_hours desc, gpu_model

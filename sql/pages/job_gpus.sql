-- One row per model of GPU that the chosen jobs held.
select coalesce(gpu_model, 'Unknown') as gpu_model, sum(gpu_hours) as gpu_hours
from runs_of_days
semi join (from chosen_jobs where gpu_hours > 0) using (ad_hash)
where runs_of_days.gpu_hours > 0
group by all
order by gpu_hours desc, gpu_model

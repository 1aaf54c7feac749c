-- One row per GPU model of the rate table that names none that ran work or is installed.
with models as (
    select gpu_model from stored.capacity
    union
    select gpu_model from stored.host_gpus
    union
    select unnest(string_split(gpu_models, chr(10))) from host_totals
)

select
    gpu_model as pattern,
    min(line) as line,
    (select string_agg(models.gpu_model, ', ' order by models.gpu_model) from models) as models
from stored.rates
anti join models on model_matches(models.gpu_model, rates.gpu_model)
where gpu_model is not null
group by gpu_model
having models is not null
order by line

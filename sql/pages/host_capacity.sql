-- One row per period in which the host was installed with the same cores and score.
select
    generation,
    cores,
    gpus,
    gpu_model,
    hepspec_per_core,
    nullif(first_day, date '0001-01-01') as installed_from,
    nullif(last_day, date '9999-12-31') as installed_until
from capacity
where host = (select choice.host from choice)
order by first_day

-- One row per period in which the host was installed with the same cores and score.
select generation, cores, gpus, hepspec_per_core, first_day as installed_from, last_day as installed_until
from capacity
where host = (select choice.host from choice)
order by first_day

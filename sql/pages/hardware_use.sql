-- One row per hardware generation, over the whole months of the chosen days.
-- materialized: table
select
    generation as hardware,
    sum(core_hours) / sum(installed_core_hours) as utilisation,
    count(distinct host) as hosts,
    sum(core_hours) as core_hours,
    sum(installed_core_hours) as installed_core_hours
from chosen_utilisation
group by generation
order by installed_core_hours desc, generation

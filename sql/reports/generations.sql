-- One row per hardware generation installed between the months $first and $last.
-- Whole core-seconds hide the order in which threads added the runs.
select
    coalesce(generation, 'Unnamed') as generation,
    count(distinct host) as hosts,
    sum(installed_core_hours) as installed_core_hours,
    round(3600 * sum(core_hours)) / 3600 as used_core_hours,
    used_core_hours / sum(installed_core_hours) as utilisation
from utilisation
where month between $first and $last
group by coalesce(generation, 'Unnamed')
order by sum(installed_core_hours) desc, generation

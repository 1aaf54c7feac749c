-- One row per hardware generation installed in the period.
-- Whole core-seconds hide the order in which threads added the runs.
select
    coalesce(generation, 'Unnamed') as generation,
    count(distinct host) as hosts,
    sum(installed_core_hours) as installed_core_hours,
    round(3600 * sum(core_hours)) / 3600 as used_core_hours,
    used_core_hours / sum(installed_core_hours) as utilisation
from utilisation
where is_period_month(month) and month <= (select strftime(counted_until, '%Y-%m') from report_window)
group by coalesce(generation, 'Unnamed')
order by sum(installed_core_hours) desc, generation

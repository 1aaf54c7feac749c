-- One row per month and installed host: the work that ran on it against what it could have run.
select
    strftime(day, '%Y-%m') as month,
    host,
    generation,
    sum(day_length * cores) as installed_core_hours,
    sum(day_length * cores * hepspec_per_core) as installed_hepspec_hours,
    coalesce(sum(host_days.core_hours), 0) as core_hours,
    coalesce(sum(host_days.hepspec_hours), 0) as hepspec_hours,
    coalesce(sum(host_days.core_hours), 0) / installed_core_hours as utilisation,
    coalesce(sum(host_days.suspended_core_hours), 0) as suspended_core_hours
from host_days
group by strftime(day, '%Y-%m'), host, generation

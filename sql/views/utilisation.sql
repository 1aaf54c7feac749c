-- One row per month and installed host: the work that ran on it against what it could have run.
with days as (
    select unnest(generate_series(min(ended_at)::date, max(ended_at)::date, interval 1 day))::date as day
    from job_runs
),

installed_days as (
    select day, host, generation, cores, hepspec_per_core
    from days
    join capacity on day between first_day and last_day
),

used_days as (
    select
        day,
        -- The host table may know a host by its short name.
        case when host in (select host from capacity) then host else short_name(host) end
            as installed_host,
        sum(core_hours) as core_hours,
        sum(hepspec_hours) as hepspec_hours
    from run_days
    where not is_offsite
    group by all
)

select
    strftime(installed.day, '%Y-%m') as month,
    installed.host,
    installed.generation,
    24.0::double * sum(installed.cores) as installed_core_hours,
    24 * sum(installed.cores * installed.hepspec_per_core) as installed_hepspec_hours,
    coalesce(sum(used.core_hours), 0) as core_hours,
    coalesce(sum(used.hepspec_hours), 0) as hepspec_hours,
    coalesce(sum(used.core_hours), 0) / installed_core_hours as utilisation
from installed_days as installed
left join used_days as used on used.day = installed.day and used.installed_host = installed.host
group by strftime(installed.day, '%Y-%m'), installed.host, installed.generation

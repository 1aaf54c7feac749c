-- The days of jobs with a run that a changed score applies to.
with host_days as materialized (
    select
        host,
        ended_at::date as end_day,
        job_ended_at::date as job_day,
        bool_or(benchmark_source is null or benchmark_source in ('machine_ad', 'default'))
            as depends_on_machine_ad
    from built_runs
    where host is not null
    group by all
),

run_hosts as (select distinct host from host_days)

select job_day
from host_days
join table_matches('run_hosts', 'changed_rows') using (host)
where end_day between valid_from and valid_to
union
select job_day
from host_days
join changed_periods using (host)
where depends_on_machine_ad and end_day between utc_day(from_date) and utc_day(least(until_date, 5e9::bigint))

-- One row per day of the period: the capacity of the awarded hosts, all work on them, the funder's, and
-- the work on those whose capacity is unknown.
-- Work counts on the days when it ran. Whole seconds hide the order in which threads added the runs.
with days as (
    select unnest(generate_series(
        greatest(period.first_day, (select book_day(min(ended_at)) from stored.job_runs)),
        counted_until,
        interval 1 day
    ))::date as day
    from period
    cross join report_window
),

sizes as materialized (
    select day, host, sum(cores) as cores, sum(gpus) as gpus
    from days
    join (from capacity semi join awarded_hosts on host_matches(host, pattern))
        on day between first_day and last_day
    group by day, host
),

host_work as (
    select
        day,
        host,
        is_covered(vo, project) as is_funded,
        round(3600 * sum(columns('^(core|gpu)_hours$') * (1 - coalesce(suspended_share, 0))))
    from (from run_days where not is_offsite)
    semi join awarded_hosts on host_matches(host, pattern)
    group by all
),

work as (
    select
        runs.day,
        sum(columns('^(core|gpu)_hours$')) / 3600,
        sum(runs.core_hours) filter (is_funded) / 3600 as funded_core_hours,
        sum(runs.gpu_hours) filter (is_funded) / 3600 as funded_gpu_hours,
        sum(runs.core_hours) filter (coalesce(own.cores, short.cores, 0) = 0) / 3600 as unsized_core_hours,
        sum(runs.gpu_hours) filter (coalesce(own.gpus, short.gpus, 0) = 0) / 3600 as unsized_gpu_hours
    from host_work as runs
    left join sizes as own on own.day = runs.day and own.host = runs.host
    left join sizes as short on short.day = runs.day and short.host = short_name(runs.host)
    group by runs.day
),

installed as (
    select
        day,
        hours_of_day(day) * sum(cores) as installed_core_hours,
        hours_of_day(day) * sum(gpus) as installed_gpu_hours
    from sizes
    group by day
)

select * from days left join installed using (day) left join work using (day) order by day

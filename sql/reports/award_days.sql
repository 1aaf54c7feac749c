-- One row per day of the period: the capacity of the awarded hosts, all work on them, and the funder's.
-- Work counts on the days when it ran. Whole seconds hide the order in which threads added the runs.
with work as (
    select
        day,
        round(3600 * sum(columns('^(core|gpu)_hours$') * (1 - coalesce(suspended_share, 0)))) / 3600,
        round(3600 * sum(run_days.core_hours * (1 - coalesce(suspended_share, 0))) filter (is_funded)) / 3600
            as funded_core_hours,
        round(3600 * sum(run_days.gpu_hours * (1 - coalesce(suspended_share, 0))) filter (is_funded)) / 3600
            as funded_gpu_hours
    from (select *, is_covered(vo, project) as is_funded from run_days where not is_offsite) as run_days
    semi join awarded_hosts on host_matches(host, pattern)
    group by day
),

days as (
    select unnest(generate_series(
        greatest(period.first_day, (select book_day(min(ended_at)) from stored.job_runs)),
        counted_until,
        interval 1 day
    ))::date as day
    from period
    cross join report_window
),

installed as (
    select
        day,
        hours_of_day(day) * sum(cores) as installed_core_hours,
        hours_of_day(day) * sum(gpus) as installed_gpu_hours
    from days
    join (from capacity semi join awarded_hosts on host_matches(host, pattern))
        on day between first_day and last_day
    group by day
)

select * from days left join installed using (day) left join work using (day) order by day

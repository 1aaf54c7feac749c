-- One row per end day, VO and project, over all the months that the report shows.
-- An imported month has no days of its own, so its work is spread evenly.
-- materialized: table
with imported_days as (
    select
        * exclude (jobs),
        (month || '-01')::date as first_day,
        unnest(generate_series(first_day, last_day(first_day), interval 1 day))::date as day,
        jobs as month_jobs
    from opening_balances
)

select
    end_day as day,
    vo,
    project,
    is_offsite,
    count(*) as jobs,
    exact_sum(columns('_hours$'))
from stored.jobs
semi join report_window on end_day between shown_from and counted_until
group by day, vo, project, is_offsite
union all by name
select
    day,
    vo,
    false as is_offsite,
    sum(case when day = first_day then month_jobs else 0 end)::bigint as jobs,
    exact_sum(columns('_hours$') / day(last_day(first_day)))
from imported_days
semi join report_window on day between shown_from and counted_until
group by day, vo

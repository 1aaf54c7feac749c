-- One row per day of an imported month and VO. Such a month has no days of its own, so its work is spread evenly.
with days as (
    select
        * exclude (jobs),
        (month || '-01')::date as first_day,
        unnest(generate_series(first_day, last_day(first_day), interval 1 day))::date as day,
        jobs as month_jobs
    from opening_balances
)

select
    day,
    vo,
    false as is_offsite,
    sum(case when day = first_day then month_jobs else 0 end)::bigint as jobs,
    exact_sum(columns('_hours$') / day(last_day(first_day)))
from days
group by day, vo

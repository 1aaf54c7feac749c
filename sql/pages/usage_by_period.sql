-- One row per step, with the same days of last year if those were asked for.
with days as (
    select *, unnest(generate_series(first_day, last_day, interval 1 day))::date as day from chosen_periods
),

used as (
    select first_day, sum(jobs)::bigint as jobs, sum(columns('_hours$'))
    from (select day, sum(jobs) as jobs, sum(columns('_hours$')) from chosen_usage group by day)
    join days using (day)
    group by first_day
),

earlier as (
    select first_day, sum(amount) as last_years_amount
    from (
        select (day + interval 1 year)::date as day, sum(amount) as amount from last_years_usage group by all
    )
    join days using (day)
    group by first_day
),

states as (
    select first_day, state_text(bool_and(is_closed), bool_or(is_adjusted), bool_or(is_incomplete)) as state
    from days
    left join month_states on month = month_of(day)
    group by first_day
)

select *
from chosen_periods
join states using (first_day)
left join used using (first_day)
left join earlier using (first_day)
order by first_day

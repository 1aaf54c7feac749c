-- One row per month, project, day on which runs ended and set of granted hosts, with its unrounded part of
-- the month's charges. What rounding the lines added is spread evenly, so the parts add up to the month.
with days as (
    select
        month,
        project,
        run_day,
        allocation_hosts,
        sum(coalesce(
            manual_amount, ((charged_seconds - free_seconds)::double * rate::double / 3600)::decimal(38, 12)
        )) as worth
    from priced_lines
    where manual_amount is not null or (rate > 0 and charged_seconds > 0)
    group by month, project, run_day, allocation_hosts
),

owed as (
    select month, project, sum(amount) as amount from charge_lines group by month, project
)

select
    days.* exclude (worth),
    (worth::double + coalesce(
        (owed.amount - sum(worth) over of_month)::double * abs(worth)::double
        / nullif(sum(abs(worth)) over of_month, 0)::double,
        0
    ))::decimal(38, 12) as worth
from days
join owed on owed.month = days.month and (owed.project is not distinct from days.project)
window of_month as (partition by days.month, days.project)

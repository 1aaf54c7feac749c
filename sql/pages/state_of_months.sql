-- One row per month with jobs: whether it is closed, has been adjusted since, and is touched by a hole.
select
    month,
    month in (select month from closings) as is_closed,
    month in (select month from adjustments) as is_adjusted,
    (
        select count(*) > 0 from holes
        where month between coalesce(first_month, month) and coalesce(last_month, month)
    ) as is_incomplete
from (select distinct month from usage_totals)

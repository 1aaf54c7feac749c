-- One row per resource and cause of usage that is not charged, in the period's months.
-- only if: stored.priced_days
select
    resource,
    cause,
    is_refused,
    list(distinct month order by month) as months,
    sum(quantity order by quantity) as quantity,
    sum(core_hours order by core_hours) as core_hours
from unpriced_usage
semi join period on month between strftime(first_day, '%Y-%m') and strftime(last_day, '%Y-%m')
group by resource, cause, is_refused
order by is_refused desc, resource, cause

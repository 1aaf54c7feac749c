-- One row per month, project, user, resource and rate, or cause of there being none.
select
    strftime(end_day, '%Y-%m') as month,
    project,
    owner,
    resource,
    rate,
    cause,
    is_refused,
    sum(charged_seconds) as unit_seconds,
    sum(core_seconds) as core_seconds,
    price(unit_seconds, rate) as amount
from stored.priced_days
where cause is not null or (rate is not null and charged_seconds > 0)
group by month, project, owner, resource, rate, cause, is_refused

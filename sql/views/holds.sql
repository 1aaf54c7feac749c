-- One row per month, owner and reason for which jobs were held.
with reasons as (
    select
        month,
        owner,
        unnest(hold_reasons(holds_by_reason, hold_code, holds)) as held
    from stored.jobs
    where holds > 0 or hold_code > 0
)

select month, owner, held.key as reason, count(*) as jobs, sum(held.value)::bigint as holds
from reasons
group by all

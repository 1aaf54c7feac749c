-- One row per month, owner and reason for which jobs were held.
with reasons as (
    select
        month,
        owner,
        -- Before NumHoldsByReason existed, only the last hold's code was kept.
        unnest(coalesce(
            map_entries(holds_by_reason),
            [{key: coalesce('Code' || hold_code, 'Unknown'), value: greatest(holds, 1)}]
        )) as held
    from stored.jobs
    where holds > 0 or hold_code > 0
)

select month, owner, held.key as reason, count(*) as jobs, sum(held.value)::bigint as holds
from reasons
group by all

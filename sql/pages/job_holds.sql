-- One row per reason for which jobs were held.
select held.key as hold_reason, count(*) as jobs, sum(held.value)::bigint as holds
from (
    select unnest(hold_reasons(holds_by_reason, hold_code, holds)) as held
    from chosen_jobs
    where holds > 0 or hold_code > 0
)
group by all
order by holds desc, hold_reason

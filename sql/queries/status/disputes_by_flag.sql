-- One row per kind of dispute, largest first.
-- only if: dispute_totals
select
    flag,
    sum(jobs)::bigint as jobs,
    exact_sum(core_hours_at_stake)::double as core_hours_at_stake,
    max(newest_at) as newest_at
from dispute_totals
where flag is not null
group by flag
order by 3 desc, flag

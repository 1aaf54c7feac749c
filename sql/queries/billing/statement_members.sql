-- One row per project and user with jobs in the period. A closed month counts as it was frozen.
with months as (
    select * from stored.closed_members where is_period_month(month)
    union all by name
    select * from member_months where month not in (select frozen.month from stored.closed_members as frozen)
)

select project, owner, sum(jobs)::bigint as jobs, exact_sum(columns('_hours$'))::double
from months
group by project, owner
order by project, core_hours desc, owner

-- One row per month that differs from what left the site, for another cause than a job that came or went.
with changes as (
    select month, jobs, core_hours, hepspec_hours
    from adjustments
    where not is_booked and cause not in ('late job', 'job withdrawn')
    union all by name
    select month, amount
    from charge_corrections
    where not is_booked and cause in ('rate changed', 'project changed', 'manual charge')
    union all by name
    select month, hepspec_hours, 1 as apel_keys
    from apel_differences
    anti join stored.closings using (month)
    where cause in ('rescored since', 'VO or CE changed')
)

select
    month,
    coalesce(sum(jobs), 0)::bigint as jobs,
    coalesce(sum(columns('_hours$')), 0),
    coalesce(sum(amount), 0) as amount,
    count(*) filter (jobs > 0) as reassigned_jobs,
    count(apel_keys) as apel_keys
from changes
group by month
order by month

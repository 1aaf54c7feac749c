-- One row per CE, VO and publication of the month that changed them: what the server then had to hold.
with changes as (
    select
        *,
        case when is_withdrawn then 0 else jobs end as new_jobs,
        case when is_withdrawn then 0 else hepspec_hours end as new_hours,
        lag(new_jobs, 1, 0) over record as old_jobs,
        lag(new_hours, 1, 0) over record as old_hours,
        lag(submit_host, 1, submit_host) over record as old_host,
        lag(vo, 1, vo) over record as old_vo
    from published_key_changes
    where section != 'sync' and month in (select month from listed_months)
    window record as (partition by section, lower(key) order by publication)
),

steps as (
    select lower(ce) as ce, lower(vo) as vo, publication, written_at, sum(jobs) as jobs, sum(hours) as hours
    from (
        select submit_host as ce, vo, publication, written_at, new_jobs as jobs, new_hours as hours
        from changes
        union all
        select old_host, old_vo, publication, written_at, -old_jobs, -old_hours from changes
    )
    group by all
)

select
    ce,
    vo,
    written_at,
    (sum(jobs) over so_far)::bigint as jobs,
    sum(hours) over so_far as hepspec_hours
from steps
window so_far as (partition by ce, vo order by publication)
order by publication

-- One row per CE and VO of the month, with our books, what we published, and what the portal shows.
with sides as (
    select submit_host, vo, jobs as book_jobs, hepspec_hours as book_hepspec_hours
    from apel_job_work
    where month in (select month from listed_months)
    union all by name
    select submit_host, vo, jobs as published_jobs, hepspec_hours as published_hepspec_hours
    from apel_published
    where month in (select month from listed_months)
    union all by name
    select ce as submit_host, vo, jobs as portal_jobs, hepspec_hours as portal_hepspec_hours
    from portal_totals
)

select
    lower(submit_host) as ce,
    lower(vo) as vo,
    coalesce(sum(columns('_jobs$')), 0)::bigint,
    coalesce(sum(columns('_hours$')), 0)
from sides
group by all
order by ce, vo

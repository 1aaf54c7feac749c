-- One row per CE, VO and reason why the month's books differ from what was published.
select
    lower(submit_host) as ce,
    lower(vo) as vo,
    cause,
    sum(jobs)::bigint as jobs,
    sum(hepspec_hours) as hepspec_hours
from apel_differences
where month in (select month from listed_months)
group by all
order by all

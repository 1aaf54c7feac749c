-- One row per key under which APEL would hold the listed month's work.
select
    (select lower(site) from stored.apel_settings) as site,
    lower(columns('^(user_dn|vo|vo_group|vo_role|submit_host|infrastructure|benchmark_type)$')),
    nodes,
    cores,
    count(*) filter (counts_the_job) as jobs,
    exact_sum(hepspec_hours)::double as hepspec_hours
from apel_verdicts
where verdict = 'published' and month in (select listed_months.month from listed_months)
group by all

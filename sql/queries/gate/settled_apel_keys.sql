-- One row per key under which APEL would hold the listed days' work.
select
    (select lower(site) from stored.apel_settings) as site,
    lower(columns('^(user_dn|vo|vo_group|vo_role|submit_host|infrastructure|benchmark_type)$')),
    nodes,
    cores,
    count(*) filter (counts_the_job) as jobs,
    exact_sum(hepspec_hours)::double as hepspec_hours
from apel_verdicts
where verdict = 'published'
group by all

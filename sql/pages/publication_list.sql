-- One row per month and CE that APEL's server should hold.
-- materialized: table
select
    month,
    submit_host,
    sum(jobs)::bigint as jobs,
    sum(hepspec_hours) as hepspec_hours,
    max(written_at) as written_at
from apel_published
group by all
order by month desc, submit_host

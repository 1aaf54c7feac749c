-- One row per SubmitHost: the jobs in the month's other records, for APEL to check its own count.
select
    (select site from stored.apel_settings) as "Site",
    min(submit_host) as "SubmitHost",
    sum(jobs)::bigint as "NumberOfJobs",
    (select month(first_day) from stored.apel_settings) as "Month",
    (select year(first_day) from stored.apel_settings) as "Year",
    -- The other records hold these jobs and their work.
    0 as job_count,
    0::double as hepspec_hours,
    null::text as vo_name
from apel_job_counts
group by lower(submit_host)

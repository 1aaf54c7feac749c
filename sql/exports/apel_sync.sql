-- One row per SubmitHost: the jobs in the month's other records, for APEL to check its own count.
select
    getvariable('site') as "Site",
    min(submit_host) as "SubmitHost",
    sum(jobs)::bigint as "NumberOfJobs",
    month(getvariable('first_day')) as "Month",
    year(getvariable('first_day')) as "Year",
    -- The other records hold these jobs and their work.
    0 as job_count,
    0::double as hepspec_hours,
    null::text as vo_name
from job_counts
group by lower(submit_host)

-- One row that sums up a listing.
select
    max(seen_date) as seen_date,
    coalesce(list_sort(list(distinct lower(schedd_of(job_name)))), []) as schedds,
    count(*) as jobs,
    count(*) filter (job_status = 1) as idle_jobs,
    count(*) filter (job_status in (2, 6, 7)) as running_jobs,
    count(*) filter (job_status = 5) as held_jobs,
    count(*) filter (job_status in (3, 4)) as finished_jobs,
    count(*) filter (job_name is null) as nameless_jobs
from listed_sightings

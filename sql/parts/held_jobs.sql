-- One row per job that the latest publication of a month counted.
with latest as (
    select published_jobs.*
    from stored.published_jobs
    join stored.publications on publications.jobs_file = parse_filename(published_jobs.filename)
    where is_complete or not is_withdrawn
    qualify row_number() over (
        partition by published_jobs.month, day, global_job_id, submit_host, vo order by publication desc
    ) = 1
)

select month, day, global_job_id, submit_host, vo, jobs, hepspec_hours
from latest
where not is_withdrawn

-- One row per job of the page, newest first.
select
    global_job_id, ended_at, owner, vo, project, outcome, cores, wall_seconds,
    core_hours, hepspec_hours, flags
from chosen_jobs
order by ended_at desc, global_job_id
limit (select page_rows from choice) offset (select (page - 1) * page_rows from choice)

-- One row per change to a job of a closed month.
select
    global_job_id, month as closed_month, cause, vo as booked_vo, project as booked_project, jobs,
    core_hours, hepspec_hours
from adjustments
order by month desc, cause, global_job_id, jobs

-- One row per job that the publication of another month counts.
-- materialized: table
select month, global_job_id
from held_jobs
where month != (select strftime(first_day, '%Y-%m') from stored.apel_settings)

-- One row per job that the month's latest publication counted.
-- materialized: table
select *
from held_jobs
where month = (select strftime(first_day, '%Y-%m') from stored.apel_settings)

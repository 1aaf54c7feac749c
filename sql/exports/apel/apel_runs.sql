-- One row per run of the day's jobs, or per job without runs, with its verdict.
-- A job whose end has moved waits until its old month is published without it.
-- materialized: table
select * replace (
    case
        when verdict = 'published' and global_job_id in (select global_job_id from jobs_held_elsewhere)
            then 'held_elsewhere'
        else verdict
    end as verdict
)
from apel_verdicts
where is_in_period(ended_at)

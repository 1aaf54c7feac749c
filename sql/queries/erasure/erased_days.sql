-- One row per day whose tables can hold an erased name.
select book_day(ended_at) as day from job_verdicts semi join erased_records using (global_job_id)
union
select end_day from stored.ce_jobs semi join erased_records using (global_job_id)
union
-- Such a dispute quotes the owner of a CE's job.
select end_day from stored.disputed_jobs where flag = 'disputed_routing'

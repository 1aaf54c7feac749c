-- One row per stored copy of a job of the time slice, or of a CE job that it may be joined to.
select global_job_id, born_date from slice_job_ids
union all
select global_job_id, born_date from candidate_ce_jobs

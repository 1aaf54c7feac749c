-- One row per job and contradiction in its records, with what was billed in the end.
select * exclude (end_day) from stored.disputed_jobs

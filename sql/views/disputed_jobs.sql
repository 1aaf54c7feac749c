-- One row per job and contradiction in its records, with what was billed in the end.
-- since: 2
select * from stored.disputed_jobs

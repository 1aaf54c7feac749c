-- One row per incoming CE job. These are never billed.
select * exclude (end_day) from stored.ce_jobs

-- One row per incoming CE job. These are never billed.
select * from stored.ce_jobs

-- One row per run of a billable job on a machine. A job's runs sum to its row in jobs.
select * from stored.job_runs

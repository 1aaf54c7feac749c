-- One row per run of a billable job on a machine. A job's runs sum to its row in jobs.
select * exclude (end_day) from stored.job_runs

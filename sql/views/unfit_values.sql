-- One row per job and column of the site's own whose type cannot hold the job's value.
select * exclude (end_day) from stored.unfit_values

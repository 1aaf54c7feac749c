-- One row per job and column of the site's own whose type cannot hold the job's value.
-- since: 2
select * from stored.unfit_values

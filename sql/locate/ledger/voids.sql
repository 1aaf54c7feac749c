-- One row if any load was voided, or lost jobs with a damaged file.
select load_id from voided
union all
select load_id from set_aside_jobs
limit 1

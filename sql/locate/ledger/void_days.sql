-- One row per day on which the id of a voided job was made, if the records of that day changed.
-- materialized: table
(
    select day from file_born_days where kind in ('job', 'reject') and is_voided
    union
    select utc_day(born_date) from set_aside_jobs
)
intersect
(
    select day from file_born_days where kind in ('job', 'reject', 'sighting') and is_changed
    union
    select utc_day(born_date) from set_aside_jobs where not exists (select 1 from built_heads)
)

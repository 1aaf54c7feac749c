-- One row per day on which the id of a voided job was made, if the records of that day changed.
-- materialized: table
select day from file_born_days where kind in ('job', 'reject') and is_voided
intersect
select day from file_born_days where kind in ('job', 'reject', 'sighting') and is_changed

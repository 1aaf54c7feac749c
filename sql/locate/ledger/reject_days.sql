-- One row per day on which the id of a rejected job was made, if the jobs of that day changed.
-- materialized: table
select day from file_born_days where kind = 'reject'
intersect
select day from file_born_days where kind in ('job', 'reject') and is_changed

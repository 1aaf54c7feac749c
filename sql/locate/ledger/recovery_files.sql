-- One row per file that can hold a job of a damaged file whose jobs are not known by name.
-- opens: job as ads_near_damage
select distinct path, kind, columns_digest
from file_born_days
where kind = 'job' and day in (select unnest(born_days) from set_aside_files)

-- One row per import that skipped jobs because the listed load held them.
-- A run reads such jobs again by itself, but nothing repeats an import.
select distinct load_id
from later_sightings
semi join voided_ads using (global_job_id)
where input = 'import'
order by load_id

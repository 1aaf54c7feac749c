-- One row per file that can hold a copy of a job which gained or lost a copy or an epoch.
-- opens: job as ads_near_changes
select distinct path, kind, columns_digest
from file_born_days
where
    (is_changed or not is_voided)
    and day in (select day from file_born_days semi join changed_files using (path))

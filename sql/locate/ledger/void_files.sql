-- One row per file that can hold a voided job, or another copy of it.
-- materialized: table
-- opens: job reject sighting as ads_near_voids
select distinct path, kind, columns_digest
from file_born_days
semi join void_days using (day)

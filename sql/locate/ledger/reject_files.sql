-- One row per file that can hold a rejected job, or its whole copy.
-- materialized: table
-- opens: reject as rejected_records, job as ads_near_rejects
select distinct path, kind, columns_digest
from file_born_days
semi join reject_days using (day)
where not is_voided

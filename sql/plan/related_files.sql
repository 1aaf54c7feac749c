-- One row per file that can hold a copy or an epoch of a job that the time slice needs.
-- materialized: table
-- opens: job as related_ads, epoch as epoch_ads
select distinct path, kind, columns_digest
from file_born_days
where not is_voided and day in (select distinct utc_day(born_date) from batch_job_ids)

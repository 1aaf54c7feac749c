-- One row per file that can hold an epoch of a sighted job.
-- opens: epoch as stored_epoch_ads
select distinct path, kind, columns_digest
from file_born_days
where not is_voided and day in (select distinct utc_day(born_date) from slice_job_ids)

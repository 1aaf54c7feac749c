-- One row per file that can hold a copy, an epoch or a sighting of a job that the time slice needs.
-- materialized: table
-- opens: job as related_ads, epoch as epoch_ads, departure as departed_ads
select distinct path, kind, columns_digest
from file_born_days
where (kind = 'departure' or not is_voided) and day in (select distinct utc_day(born_date) from batch_job_ids)

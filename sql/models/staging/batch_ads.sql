-- One row per stored copy of a job that ended on one of the batch's days.
select *
from batch_file_ads
where utc_day(record_date) in (select day from batch_days)

-- One row per stored copy of a job that ended on one of the batch's days.
select ads.*, coalesce(corrected_ends.end_unix, ads.record_date) as end_unix
from batch_file_ads as ads
left join corrected_ends on corrected_ends.ad_hash = ads.ad_hash and corrected_ends.load_id = ads.load_id
-- A filter lets a block of rows pass untouched. Without `is true`, DuckDB would join, and copy them.
where (
    book_day_of_unix(coalesce(corrected_ends.end_unix, ads.record_date)) in (select day from batch_days)
) is true

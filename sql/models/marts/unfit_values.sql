-- One row per job and column of the site's own whose type cannot hold the job's value.
-- partition: end_day
-- only if: site_columns
-- order: ended_at, ad_hash, column_name
-- unique: ad_hash, column_name
select
    global_job_id,
    utc_time(end_unix) as ended_at,
    site_columns.name as column_name,
    site_columns.type as column_type,
    left(found, 200) as value,
    ad_hash,
    book_day(ended_at) as end_day
from site_values
join site_columns using (position)
where site_values.value is null and found is not null

-- One row per live file of jobs and day on which some of them ended.
with live_files as (select * from files where kind = 'job' and not is_voided)

select path, kind, columns_digest, rows, rows / len(days) as estimated_jobs, unnest(days) as day
from live_files
union all
select distinct path, kind, columns_digest, rows, 0 as estimated_jobs, utc_day(end_unix) as day
from live_files
join corrected_ends using (load_id)
where list_contains(days, utc_day(record_date))

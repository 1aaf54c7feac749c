-- One row per live file of jobs and day on which some of them ended.
with live_files as (select * from files where kind = 'job' and not is_voided),

-- A file knows only its days in UTC. Where the books change their zone, one can touch three of theirs.
file_days as (
    select path, kind, columns_digest, rows, unnest(days)::timestamp as midnight from live_files
),

book_days as (
    select distinct
        * exclude (midnight),
        unnest(days_of_run(midnight, midnight + interval 1 day)) as day
    from file_days
)

select path, kind, columns_digest, rows, rows / count(*) over (partition by path) as estimated_jobs, day
from book_days
union all
select distinct path, kind, columns_digest, rows, 0 as estimated_jobs, book_day_of_unix(end_unix) as day
from live_files
join corrected_ends using (load_id)
where list_contains(days, utc_day(record_date))

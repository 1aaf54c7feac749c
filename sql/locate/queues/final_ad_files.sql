-- One row per file of jobs that is new, or can hold the final ad of a newly sighted job.
-- opens: job as finished_ads
with fresh as (
    select * from listing_files
    union all
    select * from new_departure_files
),

born_days as (
    select day, min(last_record_date) as seen_date
    from (select last_record_date, unnest(born_days) as day from fresh)
    group by day
),

job_files as (
    select files.*, greatest(last_record_date, loads.finished_date) as latest_date
    from files
    join loads using (load_id)
    where kind = 'job' and not files.is_voided
)

select path, kind, columns_digest from job_files where is_changed
union
select path, kind, columns_digest
from (select *, unnest(born_days) as day from job_files)
join born_days using (day)
where latest_date >= seen_date - overdue_seconds()
union
select path, kind, columns_digest
from (select *, unnest(days) as day from job_files) as ends
semi join (select distinct unnest(days) as day from fresh) as sightings
    on ends.day between sightings.day and sightings.day + renamed_job_days()

-- One row per file of jobs that is new, or can hold the final ad of a job that was not yet looked for.
-- opens: job as finished_ads
with sightings as (
    select load_id, global_job_id, born_date from listed_ads
    union all
    select load_id, global_job_id, born_date from new_departures
),

looked_for as (
    select global_job_id, born_date, readings.is_ce
    from built_open_sightings
    join queue_readings as readings using (load_id)
),

born_days as (
    select distinct utc_day(born_date) as day
    from sightings
    join queue_readings using (load_id)
    anti join looked_for using (global_job_id, born_date, is_ce)
),

seen_days as (
    select unnest(days) as day from listing_files
    union
    select unnest(days) as day from new_departure_files
),

job_files as (
    select * from files where kind = 'job' and not is_voided
)

select path, kind, columns_digest from job_files where is_changed
union
select path, kind, columns_digest
from (select *, unnest(born_days) as day from job_files)
semi join born_days using (day)
union
select path, kind, columns_digest
from (select *, unnest(days) as day from job_files) as ends
semi join seen_days on ends.day between seen_days.day and seen_days.day + renamed_job_days()

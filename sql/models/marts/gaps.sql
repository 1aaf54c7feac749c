-- One row per break in continuity, or file that was not read to its end, that nothing covers.
-- unique: gap_id
-- only if: loads_with_gaps
-- changes with: job sighting raw_gaps breaks continued_gaps
with job_days as (
    select load_id, unnest(days) as day from files semi join raw_gaps using (load_id) where kind = 'job'
)

select
    * exclude (file_keys),
    -- Where some of the surviving jobs came late, lost ones may have too.
    (
        select min(day) from job_days
        where
            job_days.load_id = raw_gaps.load_id
            and utc_day(least(after_date, before_date)) - day between 1 and reach_days()
    ) as late_day
from raw_gaps
anti join covered_gaps using (gap_id)
anti join continued_gaps using (gap_id)
order by gap_id

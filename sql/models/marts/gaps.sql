-- One row per break in continuity, or file that was not read to its end, that nothing covers.
-- unique: gap_id
with reading_loads as (
    select loads.load_id, loads.stream, loads.number, configured.source is not null as is_configured
    from loads
    left join configured_sources as configured
        on is_stream_of(loads.source, loads.schedd, configured)
    where loads.command = 'run'
),

-- A second input of a schedd may begin where it likes, while the first one reads on.
continued_loads as (
    select load_id
    from reading_loads as handed_over
    where is_configured or number < (
        select max(loads.number) from loads
        where loads.stream = handed_over.stream and command = 'run' and len(errors) = 0 and not is_voided
    )
),

job_days as (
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
anti join continued_loads on continued_loads.load_id = raw_gaps.follows_load_id
order by gap_id

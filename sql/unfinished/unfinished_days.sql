-- One row per day on which jobs that are not yet in a history ran, and party that they are booked to.
-- A missing job is a hole, and no usage.
-- only if: queue_readings
-- changes with: job epoch machine queue departure queue_readings lost_listings
with sums as (
    select
        day,
        vo,
        project,
        owner,
        schedd,
        is_offsite,
        sum((share_of_day(started_at, ended_at, day) * columns('_hours$'))::decimal(38, 12))::double
    from (select *, unnest(days_of_run(started_at, ended_at)) as day from job_runs)
    semi join (select * from sighting_states where history_load_id is null) using (ad_hash)
    group by all
)

select
    day,
    vo,
    project,
    owner,
    schedd,
    is_offsite,
    until_the_outcome(alias(columns('_hours$')), columns('_hours$'))
from sums
order by all

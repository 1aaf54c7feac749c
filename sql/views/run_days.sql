-- One row per run and UTC day that it touched, with that day's share of the run.
with days as (
    select
        *,
        unnest(generate_series(
            date_trunc('day', started_at)::timestamp,
            greatest(started_at, ended_at - interval 1 second),
            interval 1 day
        )) as midnight
    from job_runs
)

select
    midnight::date as day,
    global_job_id,
    run_number,
    schedd,
    owner,
    vo,
    project,
    host,
    is_offsite,
    case
        when ended_at = started_at then 1
        else epoch(least(ended_at, midnight + interval 1 day) - greatest(started_at, midnight))
            / epoch(ended_at - started_at)
    end as share,
    share * columns('_hours$')
from days

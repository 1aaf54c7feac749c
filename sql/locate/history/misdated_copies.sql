-- One row per copy in a changed file that ended on another second than it is filed under.
-- A date stands unless the job's other records rule it out and offer one that fits them.
with bounds as (
    select
        *,
        valid_unix(current_start_date + valid_seconds(last_wall_seconds)) as run_end_unix,
        greatest(born_date, run_end_unix) as earliest_unix
    from changed_job_ads
),

limits as (
    select
        *,
        coalesce(
            unix_between(finished_hook_date, earliest_unix, null),
            -- A CE's ad of a completed job keeps the time at which the job began to run.
            case
                when job_status = 3 or agree(status_date, run_end_unix)
                    then unix_between(status_date, earliest_unix, null)
            end
        ) as latest_unix
    from bounds
),

ends as (
    select
        *,
        coalesce(
            unix_between(record_date, earliest_unix, latest_unix),
            -- A completed job can stay in the queue until it is removed.
            case when agree(finished_hook_date, run_end_unix) then valid_unix(finished_hook_date) end,
            unix_between(status_date, earliest_unix, latest_unix),
            latest_unix
        ) as end_unix
    from limits
)

select load_id, ad_hash, record_date, end_unix
from ends
where end_unix != record_date

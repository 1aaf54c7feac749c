-- One row per source, and per schedd of a remote one: how its extraction is going.
with live_loads as (
    select
        *,
        command = 'run' as is_run,
        epoch(utc_time(started_date) - lag(utc_time(started_date)) over (
            partition by stream, command order by number
        )) as seconds_since_previous,
        -- The journal gives the order. A load that is stamped after a later one had a wrong clock.
        started_date - date_tolerance_seconds() <= least(
            epoch(utc_now()),
            min(started_date) over (
                partition by stream order by number rows between current row and unbounded following
            )
        ) as has_credible_time
    from stored.loads
    where not is_voided and command != 'poll' and source_kind != 'summaries'
)

select
    source,
    schedd,
    arg_max(source_kind, number) as source_kind,
    bool_or(is_run) as is_scheduled,
    utc_time(arg_max(started_date, number) filter (is_run and len(errors) = 0 and has_credible_time))
        as last_success_at,
    nullif(array_to_string(arg_max(errors, number) filter (is_run), ' '), '') as error,
    utc_time(max(newest_job_date)) as newest_job_at,
    arg_max(history_held_seconds, number) as history_held_seconds,
    list_median(arg_max(seconds_since_previous, number, 7) filter (is_run)) as run_interval_seconds,
    coalesce(bool_or(has_rotated), false) as has_rotated
from live_loads
group by source, schedd

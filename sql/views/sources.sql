-- One row per source, and per schedd of a remote one: how its extraction is going.
with load_intervals as (
    select
        *,
        epoch(started_at - lag(started_at) over (partition by source, schedd, command order by started_at))
            as seconds_since_previous
    from loads
    where not is_voided
)

select
    source,
    schedd,
    arg_max(source_kind, started_at) as source_kind,
    bool_or(command = 'run') as is_scheduled,
    max(started_at) filter (error is null and command = 'run') as last_success_at,
    nullif(arg_max(coalesce(error, ''), started_at) filter (command = 'run'), '') as error,
    max(newest_job_at) as newest_job_at,
    arg_max(history_held_seconds, started_at) as history_held_seconds,
    list_median(arg_max(seconds_since_previous, started_at, 7) filter (command = 'run'))
        as run_interval_seconds
from load_intervals
group by source, schedd

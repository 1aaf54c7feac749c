-- One row per known hole that may touch the months that a report shows.
with previous_runs as (
    select
        load_id,
        finished_at,
        case when command = 'run' then
            max(started_at) filter (command = 'run' and error is null) over (
                partition by source, schedd order by started_at
                rows between unbounded preceding and 1 preceding
            )
        end as previous_run_at
    from loads
    where not is_voided
),

-- A record too broken to give its end was written between two runs, and after its submission.
dated_rejects as (
    select
        load_id,
        source,
        note,
        try(make_timestamp(1000000 * coalesce(
            nullif(try_cast(ad_attr(ad, 'CompletionDate') as uinteger), 0),
            nullif(try_cast(ad_attr(ad, 'EnteredCurrentStatus') as uinteger), 0)
        )::bigint)) as ended_at,
        make_timestamp(1000000 * try_cast(ad_attr(ad, 'QDate') as uinteger)::bigint) as queued_at,
        coalesce(ended_at, greatest(previous_run_at, queued_at)) as from_at,
        coalesce(ended_at, finished_at) as until_at
    from rejects
    join previous_runs using (load_id)
    where not is_settled and input != 'hook_dir'
),

known_holes as (
    select 'gap' as kind, gap_id as hole_id, source, from_at, until_at, note from gaps
    union all
    select 'rejects', load_id, source, from_at, until_at, note from dated_rejects
    union all
    select 'missing_routed_jobs', gap_id, coalesce(ce, 'a CE'), ended_at, ended_at, note
    from missing_routed_jobs
    where (is_open or note is not null) and ended_at >= (select first_day from period)
)

select
    kind,
    hole_id,
    source,
    case when kind != 'gap' then count(*) end as records,
    min(from_at) as from_at,
    max(until_at) as until_at,
    note,
    coalesce(until_at >= first_day, true) as is_in_period
from known_holes
cross join period
cross join report_window
where coalesce(from_at < last_day + 1, true) and coalesce(until_at >= shown_from, true)
group by kind, hole_id, source, note, coalesce(until_at >= first_day, true)
order by min(from_at) nulls first, hole_id, kind, is_in_period

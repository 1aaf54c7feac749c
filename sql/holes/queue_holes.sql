-- One row per read of a history that lacked jobs which had left its queue, and span of their months.
-- only if: stored.unfinished_jobs
with by_party as (
    select hole_id, coalesce(vo, project) as party, sum(core_hours) as core_hours
    from missing_jobs
    group by all
),

causes as (
    select
        hole_id,
        case when max(core_hours) > sum(core_hours) / 2 then arg_max_null(party, core_hours) end as main_party
    from by_party
    group by hole_id
),

jobs_with_ends as (
    select
        *,
        coalesce(ended_at, least(seen_at, left_by_at)) as earliest_at,
        coalesce(ended_at, greatest(seen_at, left_by_at)) as latest_at
    from missing_jobs
)

select
    hole_id,
    'missing_jobs' as kind,
    min(source) as source,
    min(earliest_at) as from_at,
    max(latest_at) as until_at,
    count(*) as jobs,
    exact_sum(core_hours)::double as core_hours,
    concat('they left the queue and reached no history', ', mostly ' || any_value(main_party)) as cause
from jobs_with_ends
join causes using (hole_id)
group by hole_id, book_month(earliest_at), book_month(latest_at)

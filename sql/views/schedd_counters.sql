-- One row per schedd and day: the jobs that left its queue by its own counters, against those in the books.
with ends as (
    select lower(schedd) as schedd, false as is_ce, ended_at, ended_at as until_at from stored.jobs
    union all
    select lower(schedd), not is_from_batch_source, ended_at, ended_at from stored.ce_jobs
    union all
    select lower(schedd), false, seen_at, left_by_at from missing_jobs
),

span_days as (
    select
        *,
        unnest(generate_series(
            (from_at - counter_lag())::date, (until_at + counter_lag())::date, interval 1 day
        ))::date as day
    from (select *, unnest(schedds) as schedd from counter_spans)
),

-- Any doubt about the time is in the books' favour. So is a CE's schedd that also runs jobs.
known as (
    select spans.source, spans.until_at, count(*) as jobs
    from span_days as spans
    join ends on ends.schedd = spans.schedd and ends.until_at::date = spans.day
    where
        (spans.is_ce or not ends.is_ce)
        and ends.until_at >= spans.from_at - counter_lag()
        and ends.ended_at <= spans.until_at + counter_lag()
    group by spans.source, spans.until_at
)

select
    source,
    from_at,
    until_at,
    left_jobs,
    coalesce(known.jobs, 0) as known_jobs,
    greatest(left_jobs - known_jobs - earlier_finished_jobs, 0) as unseen_jobs
from counter_spans
left join known using (source, until_at)
order by source, until_at

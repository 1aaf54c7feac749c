-- One row per CE, with the first day on which a routed job of its schedds ended.
-- One job with an odd date does not move that day.
-- unique: ce
-- only if: known_ces
-- changes with: job
with routed_files as (
    select
        days,
        schedds,
        arg_min_null(case when command = 'run' then utc_day(opening_date) end, path)
            over (partition by files.stream) as first_read_day
    from files
    join loads using (load_id)
    where has_routed_jobs and not files.is_voided
),

routed_days as (
    select ce, day, bool_and(day < first_read_day) as is_late
    from (
        select first_read_day, schedd, unnest(days) as day
        from (select *, lower(unnest(schedds)) as schedd from routed_files)
    )
    join ce_routes using (schedd)
    group by ce, day
)

select ce, case when is_late or next_day - day > reach_days() then coalesce(next_day, day) else day end
    as first_day
from (select *, lead(day) over (partition by ce order by day) as next_day from routed_days)
qualify day = min(day) over (partition by ce)
order by ce

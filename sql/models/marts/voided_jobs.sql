-- One row per voided load, schedd, day of birth and month of end, with records that no live load holds.
-- Only the days that changed are looked at again.
-- only if: voids
-- changes with: job reject sighting
with records as (
    select
        held.*,
        loads.command,
        loads.is_voided or was_damaged as is_voided
    from (
        select kind, load_id, input, global_job_id, record_date, born_date, false as was_damaged
        from ads_near_voids
        union all by name
        select *, 'job' as kind, '' as input, true as was_damaged from set_aside_jobs
    ) as held
    join loads using (load_id)
    where utc_day(born_date) in (select day from void_days) and input != 'hook_dir'
),

lost as (
    select distinct on (kind, global_job_id, born_date, case when global_job_id is null then load_id end) *
    from records
    anti join (select * from records where not is_voided and kind != 'sighting') as live
        on (live.global_job_id is not distinct from records.global_job_id)
        and live.born_date = records.born_date
        and live.kind in ('job', records.kind)
    where
        records.is_voided
        and records.kind != 'sighting'
        -- An import is voided because it was wrong, unless it was damaged or a later load relied on it.
        and (records.command = 'run' or records.was_damaged or records.global_job_id in (
            select global_job_id from records where kind = 'sighting' and not is_voided
        ))
    order by load_id
)

select
    load_id,
    schedd_of(global_job_id) as schedd,
    utc_day(born_date) as born_day,
    count(*) as jobs,
    min(case when kind = 'job' then record_date else born_date end) as first_date,
    max(case when kind = 'job' then record_date end) as last_date,
    bool_or(was_damaged) as was_damaged
from lost
group by load_id, schedd, born_day, kind, book_month(utc_time(record_date))
union all
select *
from built_voided_jobs
where born_day not in (select day from void_days)
order by all

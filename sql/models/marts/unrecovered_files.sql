-- One row per damaged load with jobs that nothing names, and of which fewer have been found than it held.
-- only if: set_aside_files
-- changes with: job
-- unique: load_id
with damage as (
    select
        load_id,
        stream,
        number,
        sum(rows) as jobs,
        flatten(list(days)) as days,
        flatten(list(born_days)) as born_days,
        flatten(list(schedds)) as schedds,
        list_distinct(list(opening_date) || list(last_record_date)) as known_dates,
        max(last_record_date) as last_date
    from set_aside_files
    group by load_id, stream, number
),

-- The read that went back for them, which is the first one that did not fail.
rereads as (
    select damage.load_id, min(loads.number) filter (len(errors) = 0) as last_number
    from damage
    join loads on loads.stream = damage.stream and list_contains(loads.rewound_for, damage.number)
    where loads.command = 'run' and not loads.is_voided
    group by damage.load_id
),

-- A stream stores a job once, so one that it stored in its ordinary course was not in the damaged file.
found as (
    select damage.load_id, ads.global_job_id, any_value(ads.record_date) as record_date
    from ads_near_damage as ads
    join loads using (load_id)
    join damage
        on list_contains(damage.schedds, schedd_of(ads.global_job_id))
        and list_contains(damage.days, utc_day(ads.record_date))
        and list_contains(damage.born_days, utc_day(ads.born_date))
        and ads.record_date <= damage.last_date
    left join rereads on rereads.load_id = damage.load_id
    group by damage.load_id, ads.global_job_id
    having bool_or(not loads.is_voided) and not bool_or(
        loads.stream = damage.stream
        and not (
            list_contains(coalesce(loads.rewound_for, []), damage.number)
            and (loads.command = 'import' or loads.number <= coalesce(rereads.last_number, loads.number))
        )
    )
),

counts as (
    select
        damage.load_id,
        any_value(damage.jobs) - count(found.global_job_id) as lacking_jobs,
        -- A late job can make up the number, but hardly for the first and the last that were read.
        len(any_value(known_dates))
        - count(distinct record_date) filter (list_contains(known_dates, record_date))
            as lacking_bounds
    from damage
    left join found using (load_id)
    group by damage.load_id
)

select
    load_id,
    case when jobs is not null then greatest(lacking_jobs, lacking_bounds)::bigint end as jobs,
    epoch(list_min(days))::bigint as first_date,
    last_date
from damage
join counts using (load_id)
where damage.jobs is null or greatest(lacking_jobs, lacking_bounds) > 0
order by load_id

-- One row per job and reason why the books differ from what was published. The figures are the books
-- less the publications. For a month that an older version published, it has only the work left out.
with sides as (
    select
        month,
        global_job_id,
        submit_host,
        vo,
        bool_or(sign > 0) as is_due,
        bool_or(sign < 0) as is_held,
        sum(sign * jobs)::bigint as jobs,
        sum(sign * hepspec_hours) as hepspec_hours
    from (
        select *, 1 as sign from apel_job_work where verdict = 'published'
        union all by name
        select *, -1 as sign from held_jobs
    )
    where month not in (
        select month from stored.publications group by month
        having arg_max_null(jobs_file, publication) is null
    )
    group by all
),

causes as (
    select
        *,
        case
            when is_due and is_held then 'rescored since'
            when not bool_or(is_held) over job then 'not yet published'
            when not bool_or(is_due) over job then 'withdrawn since'
            else 'VO or CE changed'
        end as cause
    from sides
    window job as (partition by month, global_job_id)
)

select month, global_job_id, submit_host, vo, cause, jobs, hepspec_hours
from causes
where jobs != 0 or abs(hepspec_hours) > 1e-6
union all
select
    month, global_job_id, submit_host, vo, 'left out: ' || replace(verdict, '_', ' '), jobs, hepspec_hours
from apel_job_work
where verdict != 'published'

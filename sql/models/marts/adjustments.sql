-- One row per job of a closed month and party that it is booked to, where today's figures
-- differ from all that closings have booked.
-- partition: end_day
-- order: ended_at, global_job_id, jobs, cause
-- An ordered sum cannot spill to disk, and two numbers have one sum in either order.
with plain_sums as not materialized (
    select
        global_job_id,
        ended_at,
        schedd,
        owner,
        vo,
        project,
        ce,
        is_offsite,
        sum(sign * jobs)::bigint as jobs,
        sum(sign * columns('_hours$')),
        sum(current_jobs) as current_jobs,
        count(*) as lines
    from signed_lines
    group by all
),

open_sums as materialized (
    from plain_sums
    where lines > 2 or jobs != 0 or greatest(*columns('_hours$')) > 0 or least(*columns('_hours$')) < 0
),

differences as (
    select * exclude (lines) from open_sums where lines <= 2
    union all
    select
        global_job_id,
        ended_at,
        schedd,
        owner,
        vo,
        project,
        ce,
        is_offsite,
        sum(sign * jobs)::bigint as jobs,
        sum(sign * columns('_hours$') order by sign, core_hours, hepspec_hours),
        sum(current_jobs) as current_jobs
    from signed_lines
    semi join (from open_sums where lines > 2) using (global_job_id, ended_at)
    group by all
    having count(*) > 2
),

changes as (
    select
        *,
        book_day(ended_at) as end_day,
        sum(jobs) over (partition by global_job_id, end_day) as job_change,
        count(*) over (partition by global_job_id, end_day, schedd, owner, vo, project, ce, is_offsite)
            as versions
    from differences
    where
        jobs != 0
        or greatest(*columns('_hours$')) > negligible_hours()
        or least(*columns('_hours$')) < -negligible_hours()
)

select
    * exclude (current_jobs, job_change, versions, end_day),
    case
        when job_change > 0 then 'late job'
        when job_change < 0 then 'job withdrawn'
        when jobs != 0 and versions = 1 then 'attribution changed'
        when jobs != 0 or abs(core_hours) + abs(cpu_hours) + abs(gpu_hours) > negligible_hours()
            then 'usage corrected'
        when abs(hepspec_hours) + abs(unscaled_core_hours) > negligible_hours() then 'score changed'
        else 'usage corrected'
    end as cause,
    end_day
from changes

-- One row per job of a closed month and party that it is booked to, where today's figures
-- differ from all that closings have booked.
with signed as (
    select *, jobs as current_jobs, 1 as sign
    from current_lines
    where strftime(ended_at, '%Y-%m') in (select month from closed_months)
    union all by name
    select *, 0 as current_jobs, -1 as sign from booked_lines
),

differences as (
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
    from signed
    group by all
),

changed as (
    select
        *,
        sum(jobs) over (partition by global_job_id, ended_at::date) as job_change,
        count(*) over (partition by global_job_id, ended_at::date, schedd, owner, vo, project, ce, is_offsite)
            as versions
    from differences
    where jobs != 0 or greatest(*columns('_hours$')) > 1e-9 or least(*columns('_hours$')) < -1e-9
)

select
    * exclude (current_jobs, job_change, versions),
    case
        when job_change > 0 then 'late job'
        when job_change < 0 then 'job withdrawn'
        when jobs != 0 and versions = 1 then 'attribution changed'
        when jobs != 0 or abs(core_hours) + abs(cpu_hours) + abs(gpu_hours) > 1e-9 then 'usage corrected'
        when abs(hepspec_hours) + abs(unscaled_core_hours) > 1e-9 then 'score changed'
        else 'usage corrected'
    end as cause
from changed

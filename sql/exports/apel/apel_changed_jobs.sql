-- One row per job of the day that the publication adds, changes or withdraws.
with fresh as (
    select
        month,
        ended_at::date as day,
        global_job_id,
        apel_text(submit_host) as submit_host,
        apel_text(vo) as vo,
        count(distinct ad_hash) as jobs,
        sum(hepspec_hours) as hepspec_hours
    from apel_runs
    where verdict = 'published'
    group by all
),

held as (select * from month_held_jobs where is_in_period(day))

select fresh.*, false as is_withdrawn
from fresh
anti join held
    on held.global_job_id = fresh.global_job_id
    and (held.submit_host, held.vo, held.jobs) is not distinct from (fresh.submit_host, fresh.vo, fresh.jobs)
    and abs(held.hepspec_hours - fresh.hepspec_hours) <= 1e-6
union all
select held.*, true
from held
anti join fresh
    on held.global_job_id = fresh.global_job_id
    and (held.submit_host, held.vo) is not distinct from (fresh.submit_host, fresh.vo)
order by global_job_id

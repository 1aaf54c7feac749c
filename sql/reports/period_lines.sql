-- One row per combination of all that the period's jobs are broken down by.
-- materialized: table
select
    vo,
    project,
    case when vo is null and project is null then jobs.accounting_group end as accounting_group,
    shown_user(is_from_portal, accounting_user, jobs.owner) as owner,
    case
        when is_offsite then 'offsite'
        when ce is not null or routed_from_job_id is not null then 'grid'
        else 'local'
    end as origin,
    outcome,
    count(*) as jobs,
    count(*) filter (holds > 0) as held_jobs,
    count(*) filter (not is_billable) as unbilled_jobs,
    min(ended_at) as first_ended_at,
    max(ended_at) as last_ended_at,
    exact_sum(columns('_hours$')),
    exact_sum(case when cpu_hours is null then jobs.core_hours end) as untimed_core_hours,
    exact_sum(case when is_estimated then jobs.core_hours end) as estimated_core_hours
from period_jobs as jobs
group by all

-- One row per total, VO, project, pair of the two, user, origin and outcome. `breakdown` says which.
with sums as (
    select
        case
            when grouping(owner) = 0 then 'users'
            when grouping(vo, project) = 0 then 'groups'
            when grouping(vo) = 0 then 'vos'
            when grouping(project) = 0 then 'projects'
            when grouping(origin) = 0 then 'origins'
            when grouping(outcome) = 0 then 'outcomes'
            else 'total'
        end as breakdown,
        vo,
        project,
        accounting_group,
        owner,
        origin,
        outcome,
        coalesce(sum(jobs), 0) as jobs,
        coalesce(sum(held_jobs), 0) as held_jobs,
        coalesce(sum(unbilled_jobs), 0) as unbilled_jobs,
        count(distinct owner) as user_count,
        min(first_ended_at) as first_ended_at,
        max(last_ended_at) as last_ended_at,
        exact_sum(columns('_hours$')),
        sum(cpu_hours)::double / nullif(sum(core_hours - untimed_core_hours), 0)::double as cpu_efficiency
    from period_lines
    where is_covered(vo, project)
    group by grouping sets (
        (), (vo), (project),
        (vo, project, accounting_group), (vo, project, accounting_group, owner), (origin), (outcome)
    )
)

select * replace (known_hepspec_hours(hepspec_hours, unscaled_core_hours) as hepspec_hours)
from sums
order by core_hours desc, vo, project, accounting_group, owner, origin, outcome

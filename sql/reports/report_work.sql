-- One row per VO and project: the work of the jobs that ended in the period, and the work done in it.
-- Rounding hides the order in which threads added the runs.
with lines as (
    select vo, project, core_hours as ended_core_hours, hepspec_hours as ended_hepspec_hours
    from period_lines
    union all by name
    select
        vo,
        project,
        core_hours as done_core_hours,
        hepspec_hours as done_hepspec_hours,
        case when is_provisional then core_hours end as provisional_core_hours
    from reported_work_days
)

select vo, project, round(exact_sum(columns('_hours$')), 5)
from lines
where is_covered(vo, project)
group by vo, project
having greatest(sum(lines.done_core_hours), sum(lines.ended_core_hours)) > 0
order by done_core_hours desc, vo, project

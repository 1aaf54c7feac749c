-- One row per month and project with charges, with its cost centre: for a closed month, that of its closing.
select
    month,
    project,
    case when frozen.project is null then projects.cost_centre else frozen.cost_centre end as cost_centre
from (
    select month_of(end_day) as month, project from stored.priced_days
    union
    select month, project from stored.closed_charge_lines
    union
    select month, project from stored.booked_corrections
) as charged
left join stored.closed_cost_centres as frozen using (month, project)
left join stored.projects using (project)

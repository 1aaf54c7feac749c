-- One row per month and project with jobs or charges, and whether its rates leave a statement in doubt.
-- materialized: table
select month, project, bool_or(is_refused) as is_refused
from (
    select month, project, false as is_refused from usage_totals
    union all
    select month_of(end_day), project, is_refused from priced_days
)
group by month, project

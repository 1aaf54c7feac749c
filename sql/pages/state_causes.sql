-- One row per month and party with adjustments, corrections or missing jobs. Any other hole can be anyone's.
-- materialized: table
select distinct
    'adjusted' as cause, month as first_month, month as last_month, false as is_anyones, vo, project, owner
from (from adjustments union all by name select month, project, owner from charge_corrections)
union all by name
select
    'incomplete' as cause, first_month, last_month, kind != 'missing_jobs' as is_anyones, vo, project, owner
from holes
left join (select distinct hole_id, vo, project, owner from missing_jobs) using (hole_id)

-- One row per CE, with the first day on which a routed job of its schedds ended.
-- unique: ce
with routed_days as (
    select days, lower(unnest(schedds)) as schedd from files where has_routed_jobs and not is_voided
)

select ce, min(list_min(days)) as first_day
from routed_days
join ce_routes using (schedd)
group by ce
order by ce

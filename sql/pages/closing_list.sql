-- One row per closed month, with its figures as they were frozen.
select month, closed_at, jobs, core_hours, hepspec_hours, note
from closings
order by month desc

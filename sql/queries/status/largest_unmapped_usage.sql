-- One row for each of the 100 owners and accounting groups with most work that has no VO or project.
select owner, accounting_group, sum(core_hours) as core_hours
from unmapped_usage
where unmapped_usage.core_hours > 0
group by owner, accounting_group
order by sum(unmapped_usage.core_hours) desc, owner
limit 100

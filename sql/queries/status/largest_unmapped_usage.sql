-- One row for each of the 100 owners and accounting groups with most work that has no VO or project.
select owner, accounting_group, sum(core_hours) as core_hours
from job_totals
where vo is null and project is null and job_totals.core_hours > 0
group by owner, accounting_group
order by sum(job_totals.core_hours) desc, owner
limit 100

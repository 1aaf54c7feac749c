-- One row per VO or project with a job in the months shown, in lower case.
select 'vo' as kind, lower(vo) as name from day_lines where vo is not null
union
select 'project' as kind, lower(project) as name from day_lines where project is not null
union
select 'project' as kind, lower(unnest(aliases)) as name
from stored.projects
semi join day_lines using (project)

-- One row per VO, project or owner that has a job, in lower case.
select 'vo' as kind, lower(vo) as name from job_totals where vo is not null
union
select 'project' as kind, lower(project) as name from job_totals where project is not null
union
select 'owner' as kind, lower(owner) as name from job_totals where owner is not null

-- One row per name of a project or a host that has jobs. A host also has its short name.
select project as name from job_totals where project is not null
union
select unnest([host, split_part(host, '.', 1)]) as name from host_totals where host is not null

-- One row per owner and accounting group whose jobs have neither a VO nor a project, largest first.
select
    owner,
    accounting_group,
    schedd,
    ce,
    count(*) as jobs,
    sum(core_hours) as core_hours,
    sum(hepspec_hours) as hepspec_hours,
    max(ended_at) as newest_job_at
from stored.jobs
where vo is null and project is null and is_billable
group by all
order by core_hours desc, owner

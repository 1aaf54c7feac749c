-- One row per month and pair of VO and project between which jobs moved in a build, largest first.
select
    month_of(later.end_day) as month,
    earlier.vo as from_vo,
    earlier.project as from_project,
    later.vo as to_vo,
    later.project as to_project,
    count(*) as jobs,
    sum(later.core_hours) as core_hours
from jobs_after as later
join jobs_before as earlier using (ad_hash)
where (earlier.vo, earlier.project) is distinct from (later.vo, later.project)
group by all
order by core_hours desc, month, from_vo, from_project, to_vo, to_project

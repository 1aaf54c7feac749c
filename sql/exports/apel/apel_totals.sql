-- One row per SubmitHost and VO, for the section's records and for those that the server holds.
select
    false as is_held,
    submit_host,
    coalesce(vo, '') as vo,
    sum(jobs) as jobs,
    sum(hepspec_hours) as hepspec_hours
from apel_changes
where jobs is not null
group by all
union all
select true, held_submit_host, coalesce(held_vo, ''), sum(held_jobs), sum(held_hepspec_hours)
from apel_changes
where held_jobs is not null
group by all

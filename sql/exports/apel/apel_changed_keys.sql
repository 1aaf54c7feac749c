-- One row per key that the publication adds, changes or withdraws.
select
    section,
    key,
    zeroed_text,
    submit_host,
    vo,
    digest,
    jobs,
    hepspec_hours,
    change = 'old' as is_withdrawn
from apel_changes
where change != 'unchanged'
order by key

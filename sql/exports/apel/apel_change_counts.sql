-- One row per kind of change in the section.
select
    change,
    ends_with(key, erased_key('')) as is_erased,
    count(*) as records,
    count(*) filter (digest != held_digest) as corrected_records,
    sum(held_hepspec_hours) as hepspec_hours,
    min(key, 5) as keys
from apel_changes
group by change, is_erased

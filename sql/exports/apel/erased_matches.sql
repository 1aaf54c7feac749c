-- One row per record that the server holds under an erased name, and whose figures have not changed.
-- Sending it under the pseudonym would count it twice.
select apel_records.key, held.key as held_key, held.digest
from apel_records
join held_keys as held on lower(held.key) = lower(erased_key(apel_records.key))
where
    held.jobs = apel_records.jobs
    and abs(held.hepspec_hours - apel_records.hepspec_hours) <= 1e-6
    and lower(apel_records.key) not in (select lower(key) from held_keys)

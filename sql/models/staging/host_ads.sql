-- One row per machine ad, with the id of its set of attributes.
-- materialized: table
select
    *,
    host_of(case when contains(name, '@') then name else coalesce(machine, name) end) as host,
    coalesce(positive_count(total_slot_cpus), positive_count(cpus)) as slot_cores,
    is_pilot_slot(name) as is_pilot,
    hash(attributes, slot_cores, is_pilot) as attributes_id
from machine_ads

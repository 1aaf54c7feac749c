-- One row per machine ad, with its scores spelt as if a schedd had copied them into a job's ad.
-- materialized: table
select
    *,
    host_of(case when contains(name, '@') then name else coalesce(machine, name) end) as host,
    coalesce(positive_count(total_slot_cpus), positive_count(cpus)) as slot_cores,
    concat(score_lines, 'MachineAttrTotalCpus0 = ' || total_cpus) as attributes,
    hash(attributes, slot_cores) as attributes_id
from machine_ads

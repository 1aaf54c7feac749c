-- One row per set of machine attributes, from a run, a job's final ad or a machine's own ad.
-- unique: attributes_id
with uses as (
    select attributes_id, attributes, node_cores as slot_cores, is_pilot from runs
    union all
    select final_attributes_id, final_attributes, node_cores, is_pilot
    from runs
    where final_attributes is not null
    union all
    select attributes_id, attributes, slot_cores, is_pilot from host_ads
)

select
    attributes_id,
    any_value(attributes) as attributes,
    any_value(slot_cores) as slot_cores,
    any_value(is_pilot) as is_pilot
from uses
group by attributes_id

-- One row per set of machine attributes, from a run or from a machine's own ad.
select attributes_id, any_value(attributes) as attributes, any_value(node_cores) as slot_cores
from runs
group by attributes_id
union all
select distinct attributes_id, attributes, slot_cores
from host_ads

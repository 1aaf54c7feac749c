-- One row per load of a CE's history or queue.
-- materialized: table
-- feeds: ce_loads
select load_id, ce_sources.ce
from loads
join ce_sources on ce_sources.source = polled_source(loads.source)
where source_kind = 'ce' or queue.is_ce

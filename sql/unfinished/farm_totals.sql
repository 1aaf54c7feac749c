-- One row per reading of the farm, with the sums of the hosts that were there.
-- materialized: table
-- only if: host_state_loads
-- changes with: host_state
select * from built_farm_totals
union all by name
select record_date as seen_date, count(*) as hosts, sum(columns('_(cores|gpus)$'))::bigint
from new_host_states
group by record_date
order by seen_date

-- One row per pattern of the host table, a generation, a rate, an allocation or an award that names no host we know of.
-- The score of one machine is left out, since an idle machine is no mistake.
with hosts as materialized (
    select host from host_totals where host is not null
    union
    select host from stored.machine_spans
),

patterns as (
    select pattern, 'line ' || min(line) || ' of the host table' as place
    from stored.host_table
    where is_pattern(pattern)
    group by pattern
    union all
    select pattern, 'generations.' || generation as place from generations
    union all
    select host, 'line ' || min(line) || ' of the rate table' as place
    from stored.rates
    where host is not null
    group by host
    union all
    select host, 'line ' || min(line) || ' of the allocation table' as place
    from stored.allocations
    where host is not null
    group by host
    union all
    select pattern, 'funders.' || funder || '.hosts' as place from awarded_hosts
)

select pattern, place
from patterns
anti join (select * from hosts union select host from stored.capacity) as known
    on host_matches(known.host, patterns.pattern)
where exists (select 1 from hosts)
order by place, pattern

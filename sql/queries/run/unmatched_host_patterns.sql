-- One row per pattern of the host table or of a generation that names no host we know of.
-- A row for one machine is left out, since an idle machine is no mistake.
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
)

select pattern, place
from patterns
anti join (select * from hosts union select host from stored.capacity) as known
    on host_matches(known.host, patterns.pattern)
where exists (select 1 from hosts)
order by place, pattern

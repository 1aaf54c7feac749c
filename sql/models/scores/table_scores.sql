-- One row per host and day on which a run ended there, with the host table's closest row, once for
-- runs on site and once for those elsewhere.
-- materialized: table
-- unique: host, end_day, is_offsite
with host_days as materialized (
    select distinct host, end_day from runs where host is not null and exists (select 1 from host_table)
),

matches as (
    select
        hosts.host,
        host_table.*,
        match_rank(host, pattern) as rank,
        unnest(case when can_name_foreign_host(host, pattern) then [false, true] else [false] end)
            as is_offsite
    from (select host, unnest(host_keys(host)) as key from host_days group by host) as hosts
    join host_table on hosts.key = pattern_key(host_table.pattern)
    where rank is not null and score_per_core is not null
)

select host, end_day, is_offsite, score_per_core as score, benchmark_type, pattern
from host_days
join matches using (host)
where end_day between valid_from and valid_to
qualify row_number() over (
    partition by host, end_day, is_offsite order by rank, len(pattern) desc, pattern
) = 1

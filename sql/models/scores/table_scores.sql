-- One row per host, CPU model and day of a run, with the score and the GPU model of the host table's
-- closest rows, once for runs on site and once for those elsewhere.
-- materialized: table
-- skipped unless: host_table
-- columns: host text, cpu_model text, end_day date, is_offsite boolean, score double, benchmark_type text, origin text, gpu_model text
-- unique: host, cpu_model, end_day, is_offsite
with host_days as materialized (
    select distinct host, cpu_model, end_day, is_offsite
    from run_evidence
),

hosts as materialized (
    select distinct host, cpu_model, is_offsite from host_days
),

matches as (
    select hosts.*, host_table as listed
    from (select *, unnest(host_keys(host)) as key from hosts) as hosts
    join host_table on hosts.key = pattern_key(host_table.pattern)
    where match_rank(host, pattern) is not null and (not is_offsite or can_name_foreign_host(host, pattern))
    union all
    select hosts.*, null, host_table
    from hosts
    join host_table on lower(host_table.cpu_model) = lower(hosts.cpu_model)
),

ranked as (
    select
        host_days.*,
        listed,
        {
            rank: table_rank(host_days.host, listed.pattern), shortness: -len(listed.pattern),
            name: listed.pattern
        }
            as closeness
    from host_days
    join matches
        on (matches.host is not distinct from host_days.host)
        and (matches.cpu_model is not distinct from host_days.cpu_model)
        and matches.is_offsite = host_days.is_offsite
    where end_day between listed.valid_from and listed.valid_to
)

select
    host,
    cpu_model,
    end_day,
    is_offsite,
    unnest(
        arg_min(
            {
                score: listed.score_per_core,
                benchmark_type: listed.benchmark_type,
                origin: coalesce(listed.pattern, listed.cpu_model)
            },
            closeness
        ) filter (listed.score_per_core is not null)
    ),
    arg_min(listed.gpu_model, closeness) filter (listed.gpu_model is not null) as gpu_model
from ranked
group by host, cpu_model, end_day, is_offsite

-- One row per host and period in which it was installed.
-- only if: known_hosts
-- changes with: machine
with hosts as (
    select host, unnest(host_keys(host)) as key, bool_and(has_glideins) as is_foreign
    from machine_spans
    group by host
),

matches as materialized (
    select hosts.host, host_table.* exclude (gpu_model), table_rank(host, pattern) as rank
    from hosts
    join host_table on hosts.key = pattern_key(host_table.pattern)
    where match_rank(host, pattern) is not null and (not is_foreign or can_name_foreign_host(host, pattern))
    union all
    select host, host_table.* exclude (gpu_model), table_rank(host, pattern) as rank
    from (select distinct host, lower(cpu_model) as key from machine_spans) as hosts
    join host_table on hosts.key = lower(host_table.cpu_model)
),

-- A row that names one host and its cores says that the host was there while the row is valid.
listed_hosts as (
    select
        coalesce(
            (select min(host) from matches where matches.line = host_table.line), pattern
        ) as host,
        valid_from as first_day,
        valid_to as last_day,
        cores::integer as cores,
        -- A row with cores alone leaves the score to a pattern, or to the machine's own ads.
        coalesce(
            score_per_core,
            (
                select arg_max(other.score_per_core, (len(other.pattern), other.valid_from))
                from host_table as other
                where is_pattern(other.pattern) and host_matches(host_table.pattern, other.pattern)
            ),
            (
                select arg_max(other.score_per_core, other.valid_from)
                from matches as other
                where other.cpu_model is not null
                    and host_table.pattern in (other.host, short_name(other.host))
            ),
            (
                select arg_max(score, first_date) from machine_spans
                where host_table.pattern in (machine_spans.host, short_name(machine_spans.host))
            )
        ) as hepspec_per_core
    from host_table
    where cores is not null and not is_pattern(pattern)
),

-- A span runs up to the next one, unless the host was away.
span_periods as (
    select
        host,
        book_day_of_unix(first_date) as first_day,
        case
            when lead(first_date) over in_time - last_date <= host_absence_seconds()
                then book_day_of_unix(lead(first_date) over in_time) - 1
            else book_day_of_unix(last_date)
        end as last_day,
        cores,
        gpus,
        gpu_model,
        score,
        cpu_model
    from machine_spans
    window in_time as (partition by host order by first_date)
),

shared_days as (
    select
        * replace (coalesce(shared.cores, days.cores) as cores, coalesce(shared.gpus, days.gpus) as gpus)
    from (
        select *, unnest(generate_series(first_day, last_day, interval 1 day))::date as day
        from span_periods
        semi join shared_host_days using (host)
        where first_day > date '1970-01-01'
    ) as days
    left join (select host, day, {cores: cores, gpus: gpus} as shared from shared_host_days) using (host, day)
),

advertised_periods as (
    select * from span_periods anti join shared_host_days using (host)
    union all
    select host, min(day), max(day), cores, gpus, gpu_model, score, cpu_model
    from (
        select
            *,
            day - row_number() over (partition by host, first_day, cores, gpus order by day)::integer
                as island
        from shared_days
    )
    group by host, first_day, cores, gpus, gpu_model, score, cpu_model, island
),

latest_gpus as (
    select host, unnest(arg_max({gpus: gpus, gpu_model: gpu_model}, first_day))
    from advertised_periods
    where first_day <= last_day
    group by host
),

-- The days before, between and after a listed host's rows, on which its ads decide.
unlisted_days as (
    select
        host,
        coalesce(
            max(last_day) over (
                partition by host order by first_day, last_day
                rows between unbounded preceding and 1 preceding
            ) + 1,
            date '0001-01-01'
        ) as free_from,
        first_day - 1 as free_to
    from listed_hosts
    union all
    select host, max(last_day) + 1, date '9999-12-31' from listed_hosts group by host
),

unlisted_periods as (
    select
        advertised_periods.* replace (
            greatest(first_day, free_from) as first_day, least(last_day, free_to) as last_day
        )
    from advertised_periods
    left join unlisted_days using (host)
    where first_day > date '1970-01-01'
),

periods as (
    select listed_hosts.*, 'table' as capacity_source, gpus, gpu_model
    from listed_hosts
    left join latest_gpus using (host)
    union all
    select
        advertised.host,
        first_day,
        last_day,
        advertised.cores,
        coalesce(matches.score_per_core, advertised.score) as hepspec_per_core,
        'machine_ad' as capacity_source,
        gpus,
        gpu_model
    from unlisted_periods as advertised
    left join matches
        on matches.host = advertised.host and last_day between valid_from and valid_to
        and matches.score_per_core is not null
        and (matches.cpu_model is null or lower(matches.cpu_model) = lower(advertised.cpu_model))
    where advertised.cores > 0 and first_day <= last_day
    qualify row_number() over (
        partition by advertised.host, first_day order by rank, len(pattern) desc, pattern
    ) = 1
)

select
    * exclude (gpus, gpu_model),
    coalesce(
        (
            select arg_min(generation, position)
            from generations
            where host_matches(periods.host, generations.pattern)
        ),
        printf('%.1f per core', hepspec_per_core)
    ) as generation,
    gpus,
    coalesce(
        (
            select arg_max(listed.gpu_model, (-match_rank(periods.host, pattern), len(pattern)))
            from host_table as listed
            where host_matches(periods.host, pattern) and valid_from <= last_day and valid_to >= first_day
        ),
        periods.gpu_model
    ) as gpu_model
from periods
order by host, first_day, last_day, cores, hepspec_per_core

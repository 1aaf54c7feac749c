-- One row per span of time in which a host's machine ads now say something else.
-- materialized: table
with pairs as (
    select
        coalesce(built.host, fresh.host) as host,
        greatest(built.from_unix, fresh.from_unix) as from_unix,
        least(built.until_unix, fresh.until_unix) as until_unix,
        built,
        fresh
    from built_machine_scores as built
    full join machine_scores as fresh
        on built.host = fresh.host and built.from_unix < fresh.until_unix
        and fresh.from_unix < built.until_unix
)

select host, from_unix, until_unix
from pairs
where
    (
        built.score, built.benchmark_type, built.origin, built.has_glideins, built.collectors,
        built.first_date, built.cpu_model, built.gpu_model, built.size
    ) is distinct from (
        fresh.score, fresh.benchmark_type, fresh.origin, fresh.has_glideins, fresh.collectors,
        fresh.first_date, fresh.cpu_model, fresh.gpu_model, fresh.size
    )
union all
select distinct host, -1, year_2100_unix()
from (
    (select * from host_gpus except select * from built_host_gpus)
    union all
    (select * from built_host_gpus except select * from host_gpus)
)
union all
-- A further ad is evidence about the runs that ended since the one before it.
select host, greatest(from_unix, least(built.last_date, fresh.last_date)), until_unix
from pairs
where (built.last_date, built.next_score) is distinct from (fresh.last_date, fresh.next_score)

-- One row per span of time in which a host's machine ads now give another score.
-- materialized: table
select
    coalesce(built.host, fresh.host) as host,
    greatest(built.from_unix, fresh.from_unix) as from_unix,
    least(built.until_unix, fresh.until_unix) as until_unix
from built_machine_scores as built
full join machine_scores as fresh
    on built.host = fresh.host and built.from_unix < fresh.until_unix and fresh.from_unix < built.until_unix
where
    built.score is distinct from fresh.score
    or built.benchmark_type is distinct from fresh.benchmark_type
    or built.origin is distinct from fresh.origin

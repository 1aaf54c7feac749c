-- One row per CE and schedd that it routes to.
-- materialized: table
-- changes: every day
-- unique: ce, schedd
with current_sources as (
    select *
    from known_ces
    qualify is_configured = bool_or(is_configured) over (partition by ce)
),

ces as (
    select
        ce,
        flatten(list(targets)) as named_schedds,
        arg_min(own_schedds, position) as own_schedds,
        arg_min(router_name, position) as router,
        max(retired_unix) as retired_unix
    from current_sources
    group by ce
)

select distinct
    ce,
    lower(unnest(case when len(named_schedds) > 0 then named_schedds else own_schedds end)) as schedd,
    router,
    retired_unix
from ces

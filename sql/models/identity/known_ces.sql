-- One row per source that is a CE or was one. A source that left the configuration keeps the
-- routes of its last load, and counts as retired at the end of its last job.
-- materialized: table
-- unique: source
with loaded_ces as (
    select
        source,
        arg_max({routes_to: routes_to, router: router}, started_date) as latest,
        list(schedd) filter (schedd != '*') as polled_schedds
    from loads
    where source_kind = 'ce' and not is_voided
    group by source
),

contents as (
    select
        source,
        flatten(list(schedds) filter (is_ce)) as stored_schedds,
        max(last_record_date) as last_end_unix
    from files
    where not is_voided
    group by source
),

ces as (
    select
        source,
        configured.source is not null as is_configured,
        case when is_configured then configured.routes_to else latest.routes_to end as targets,
        nullif(case when is_configured then configured.router else latest.router end, '') as router_name,
        list_sort(list_distinct(
            list_concat([nullif(configured.schedd, '')], polled_schedds, stored_schedds)
        )) as own_schedds,
        case when not is_configured then coalesce(last_end_unix, 0) end as retired_unix
    from configured_ces as configured
    full join loaded_ces using (source)
    left join contents using (source)
)

select
    *,
    row_number() over (order by is_configured desc, source) as position,
    -- A renamed source, or a second way into the same schedd, is the same CE.
    case
        when len(own_schedds) = 0 then source
        else first_value(source) over (partition by own_schedds order by is_configured desc, source)
    end as ce
from ces

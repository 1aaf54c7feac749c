-- One row per stream that was read or is configured, with the time up to which its jobs are known.
-- materialized: table
with read_streams as (
    select *
    from (
        -- DuckDB 1.4 cannot run this macro in a correlated subquery.
        select sources.*, bool_or(is_stream_of(sources.source, sources.schedd, configured)) is true
            as is_configured
        from sources
        left join stored.configured_sources as configured on configured.source = sources.source
        group by all
    )
    -- A collector that was down at first leaves a stream that its schedds then replace.
    qualify (schedd is distinct from '*') or count(schedd) over (partition by source) = 1
),

streams as (
    select * from read_streams
    union all by name
    select source, schedd, true as is_configured, false as is_scheduled
    from stored.configured_sources as configured
    anti join read_streams
        on read_streams.source = configured.source
        and case
            when configured.schedd = '*' then read_streams.schedd is not null
            else (read_streams.schedd is not distinct from configured.schedd)
        end
),

imports as (
    select loads.source, loads.started_date, lower(unnest(files.schedds)) as schedd
    from stored.loads
    join stored.file_index as files using (load_id)
    where loads.command = 'import' and not loads.is_voided
    union all
    select source, started_date, null from stored.loads where command = 'import' and not is_voided
)

select
    *,
    stream_name(source, schedd) as name,
    -- An import stands in for a source only as long as no run has tried it.
    case when is_scheduled then last_success_at else (
        select utc_time(max(imports.started_date))
        from imports
        where
            imports.source = streams.source
            or imports.schedd = lower(streams.schedd)
            or short_name(imports.schedd) = lower(streams.source)
    ) end as read_at
from streams
order by source, schedd

-- One row per gap that is none, because a second input of a schedd may begin where it likes while
-- the first one reads on.
with handed_over as (
    select raw_gaps.gap_id, loads.stream, loads.number, configured.source is not null as is_configured
    from raw_gaps
    join loads on loads.load_id = raw_gaps.follows_load_id
    left join configured_sources as configured
        on is_stream_of(loads.source, loads.schedd, configured)
    where loads.command = 'run'
)

select gap_id
from handed_over
where is_configured or number < (
    select max(loads.number) from loads
    where loads.stream = handed_over.stream and command = 'run' and len(errors) = 0 and not is_voided
)

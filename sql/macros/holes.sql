-- Whether a stream is one that a row of configured_sources stands for. * is each schedd of a collector.
create macro is_stream_of(source_name, schedd_name, configured) as
    configured.source = source_name and case
        when configured.schedd = '*' then schedd_name is not null and len(
            list_filter(configured.ignore_schedds, lambda pattern: lower(schedd_name) glob lower(pattern))
        ) = 0
        else (configured.schedd is not distinct from schedd_name)
    end;

create macro stream_name(source_name, schedd_name) as concat_ws('@', source_name, schedd_name);

-- Between 2001 and 2100. The digits of a date that was cut short give less.
create macro whole_unix(text) as
    case when try_cast(text as bigint) between 1e9 and year_2100_unix() then try_cast(text as bigint) end;

create macro minute_text(moment) as strftime(moment, '%Y-%m-%d %H:%M');

-- The polls of a source are the loads of SOURCE/poll.
create macro polled_source(source_name) as split_part(source_name, '/', 1);

create macro unjoined_reason(ce, flags) as
    case
        when list_contains(flags, 'ambiguous_ce') then 'several CEs or CE jobs match'
        when ce is null then 'no CE matches its schedd and router'
        else 'its CE ad has not arrived'
    end;

-- An acceptance covers the hole that was shown, and not what it has swallowed since.
create macro is_accepted_by(hole_id, widened_number, resolution) as
    resolution.subject = hole_id and coalesce(resolution.load_number >= widened_number, true);

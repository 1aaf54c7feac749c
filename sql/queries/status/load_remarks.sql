-- One row per stream whose latest load warned of something, or was a poll of the farm that failed.
select
    stream,
    polled_source(source) as source,
    arg_max(warnings, number) as warnings,
    nullif(array_to_string(arg_max(errors, number) filter (source_kind = 'farm'), ' '), '') as farm_error
from stored.loads
where command != 'import' and not is_voided
group by stream, loads.source
having len(arg_max(loads.warnings, number)) > 0 or farm_error is not null
order by stream

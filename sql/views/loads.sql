-- One row per extraction. records_read = stored + already_known + not_final + rejected.
select
    load_id,
    source,
    schedd,
    source_kind,
    command,
    make_timestamp((started_date * 1000000)::bigint) as started_at,
    make_timestamp((finished_date * 1000000)::bigint) as finished_at,
    inputs,
    records_read,
    stored,
    already_known,
    not_final,
    rejected,
    len(gaps) as gaps_found,
    nullif(array_to_string(errors, ' '), '') as error,
    make_timestamp(newest_job_date * 1000000) as newest_job_at,
    history_held_seconds,
    is_voided
from stored.loads

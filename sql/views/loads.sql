-- One row per extraction. records_read = stored + already_known + not_final + rejected.
select
    load_id,
    source,
    schedd,
    source_kind,
    command,
    utc_time(started_date) as started_at,
    utc_time(finished_date) as finished_at,
    inputs,
    records_read,
    stored,
    already_known,
    not_final,
    rejected,
    len(gaps) as gaps_found,
    nullif(array_to_string(errors, ' '), '') as error,
    utc_time(newest_job_date) as newest_job_at,
    history_held_seconds,
    is_voided
from stored.loads

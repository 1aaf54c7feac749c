-- One row per file that can hold the CE ad of one of the time slice's routed jobs.
-- opens: job as ce_ads
with routing as (
    select
        min(earliest_queued_unix(q_date, born_date)) as first_unix,
        max(latest_queued_unix(q_date, born_date)) as last_unix
    from slice_job_ids
    where routed_from_job_id is not null
)

select path, kind, columns_digest
from files
cross join routing
where
    kind = 'job'
    and not is_voided
    and list_has_any(schedds, (select list(schedd) from ce_schedds))
    and last_record_date >= first_unix - ce_tolerance_seconds()
    and first_queued_unix <= last_unix + ce_tolerance_seconds()

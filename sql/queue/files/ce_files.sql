-- One row per file that can hold the final CE ad of a sighted job.
-- opens: job as finished_ce_ads
with routing_days as (
    select min(queued_unix) as first_unix, max(queued_unix) as last_unix
    from slice_job_ids
    where routed_from_job_id is not null
    group by utc_day(queued_unix)
)

select path, kind, columns_digest
from files
semi join routing_days
    on last_record_date >= first_unix - ce_tolerance_seconds()
    and first_queued_date <= last_unix + ce_tolerance_seconds()
where kind = 'job' and not is_voided and list_has_any(schedds, (select list(schedd) from ce_schedds))

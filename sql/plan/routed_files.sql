-- One row per file that can hold a job routed from a CE job which changed.
-- opens: job as routed_ads
with changes as (
    select min(queued_unix) as first_unix, max(record_date) as last_unix
    from touched_copies
    where is_of_ce
)

select path, kind, columns_digest
from files
cross join changes
where
    kind = 'job'
    and not is_voided
    and has_routed_jobs
    and last_record_date >= first_unix - 86400
    and first_queued_date <= last_unix + ce_tolerance_seconds()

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
    -- An end can be false, and no job ends before its id is made.
    and greatest(last_record_date, epoch(list_max(born_days) + 1)) >= first_unix - 86400
    and first_queued_unix <= last_unix + ce_tolerance_seconds()

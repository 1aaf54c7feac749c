-- One row per day, schedd, CE and reason why routed jobs have no CE ad.
select
    end_day,
    schedd,
    ce,
    unjoined_reason(ce, flags) as reason,
    count(*) as jobs,
    min(ended_at) as oldest_at
from stored.jobs
-- A local router's copy that ran elsewhere needs no CE.
where routed_from_job_id is not null and ce_job_id is null and (is_billable or ce is not null)
group by all

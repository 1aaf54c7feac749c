-- The days of routed jobs whose CE ad may have come, gone or changed.
select distinct utc_day(routed.record_date)
from routed_ads as routed
semi join touched_ce_copies as incoming
    on routed.routed_from_job_id = job_id(incoming.cluster_id, incoming.proc_id)
    and life_holds(incoming.q_date, incoming.record_date, valid_date(routed.q_date))

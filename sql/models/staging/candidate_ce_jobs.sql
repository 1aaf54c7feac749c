-- One row per stored copy that might be the CE ad of one of the time slice's routed jobs.
-- materialized: table
select ads.global_job_id, ads.born_date
from ce_ads as ads
semi join slice_job_ids as routed
    on routed.routed_from_job_id = job_id(ads.cluster_id, ads.proc_id)
    and may_be_queued_during(
        earliest_queued_unix(ads.q_date, ads.born_date), ads.record_date, routed.q_date, routed.born_date
    )

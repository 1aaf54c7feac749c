-- Adds each stored copy that might be the CE ad of one of the batch's routed jobs.
insert into wanted_jobs (global_job_id, born_date)
select ads.global_job_id, ads.born_date
from ce_ads as ads
semi join wanted_jobs as routed
    on routed.routed_from_job_id = job_id(ads.cluster_id, ads.proc_id)
    and life_holds(valid_date(ads.q_date), ads.record_date, routed.q_date);

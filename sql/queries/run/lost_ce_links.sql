-- One row if a build took a routed job away from its CE job.
select 1
from jobs_before as earlier
anti join jobs_after as later
    on later.routed_from_job_id = earlier.routed_from_job_id
    and case
        when earlier.ce_job_id is null then later.ad_hash = earlier.ad_hash
        else later.ce_job_id = earlier.ce_job_id
    end
where earlier.routed_from_job_id is not null
limit 1

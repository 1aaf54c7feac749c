-- One row per CE and reason why routed jobs have no CE ad.
select ce, reason, count(*) as jobs, min(ended_at) as oldest_at
from unjoined_jobs
group by ce, reason
order by jobs desc, ce, reason

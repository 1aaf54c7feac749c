-- One row per CE and reason why routed jobs have no CE ad.
-- only if: unjoined_totals
select ce, reason, sum(jobs)::bigint as jobs, min(oldest_at) as oldest_at
from unjoined_totals
group by ce, reason
order by jobs desc, ce, reason

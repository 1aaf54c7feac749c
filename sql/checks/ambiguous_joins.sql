-- warning: Some routed jobs match several CEs or CE jobs.
-- next step: Set router for each CE of that schedd.
-- only if: unjoined_totals
select schedd, sum(jobs)::bigint as jobs
from unjoined_totals
where reason = unjoined_reason(null, ['ambiguous_ce'])
group by schedd
order by jobs desc, schedd

-- warning: Jobs were routed to a schedd that no CE names.
-- next step: Add it to that CE's routes_to, and check that CE's router.
-- only if: unjoined_totals
select schedd, sum(jobs)::bigint as jobs
from unjoined_totals
-- Where a CE's settings have proved right, the other jobs are those of the schedd's own router.
anti join (select schedd from job_totals where ce is not null) using (schedd)
where reason = unjoined_reason(null, []::text[])
group by schedd
order by jobs desc, schedd

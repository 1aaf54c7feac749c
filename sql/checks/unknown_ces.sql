-- warning: Jobs were routed to a schedd that no CE names. Add it to that CE's routes_to.
select schedd, count(*) as jobs
from jobs
where routed_from_job_id is not null and ce is null and not list_contains(flags, 'ambiguous_ce')
group by schedd

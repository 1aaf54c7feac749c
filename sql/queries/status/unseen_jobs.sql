-- One row per schedd whose counters show more jobs leaving in the period than the books know of.
select source, min(from_at) as from_at, max(until_at) as until_at, sum(unseen_jobs)::bigint as jobs
from schedd_counters
where unseen_jobs > 0 and is_in_period(from_at)
group by source
order by source

-- One row per day with chosen jobs, newest first.
select day, sum(jobs)::bigint as jobs
from chosen_usage
group by day
order by day desc

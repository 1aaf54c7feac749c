-- One row for the period's CE jobs whose routed job is missing, and one for those accepted as lost.
select is_open, count(*) as jobs, min(gap_id) as example
from missing_routed_jobs
where (is_open or note is not null) and is_in_period(ended_at)
group by is_open

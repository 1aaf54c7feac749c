-- One row per job size: how long jobs waited for their first start, at their CE too.
select
    size,
    count(*) as jobs,
    median(coalesce(wait_from_ce_seconds, queue_wait_seconds)) as median_wait_seconds,
    quantile_cont(coalesce(wait_from_ce_seconds, queue_wait_seconds), 0.9) as p90_wait_seconds
from chosen_jobs
where is_billable and queue_wait_seconds is not null
group by size
order by jobs desc, size

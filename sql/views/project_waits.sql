-- One row per month, project and job size: how long jobs waited for their first start.
select
    month,
    project,
    size_class(cores, gpus) as size,
    count(*) as jobs,
    median(queue_wait_seconds) as median_wait_seconds,
    quantile_cont(queue_wait_seconds, 0.9) as p90_wait_seconds,
    max(queue_wait_seconds) as longest_wait_seconds
from stored.jobs
where is_billable and queue_wait_seconds is not null
group by all

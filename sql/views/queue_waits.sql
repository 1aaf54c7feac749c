-- One row per month, VO and job size: how long jobs waited for their first start.
select
    month,
    vo,
    size_class(cores, gpus) as size,
    count(*) as jobs,
    quantile_cont(queue_wait_seconds, 0.5) as median_wait_seconds,
    quantile_cont(queue_wait_seconds, 0.9) as p90_wait_seconds,
    quantile_cont(queue_wait_seconds, 0.99) as p99_wait_seconds,
    max(queue_wait_seconds) as longest_wait_seconds,
    quantile_cont(wait_from_ce_seconds, 0.5) as median_wait_from_ce_seconds,
    quantile_cont(wait_from_ce_seconds, 0.9) as p90_wait_from_ce_seconds
from stored.jobs
where is_billable and queue_wait_seconds is not null
group by all

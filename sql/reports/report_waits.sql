-- One row per job size: how long the period's jobs waited for their first start, at their CE too.
select
    size_class(cores, gpus) as size,
    count(*) as jobs,
    quantile_cont(coalesce(wait_from_ce_seconds, queue_wait_seconds), 0.5) as median_wait_seconds,
    quantile_cont(coalesce(wait_from_ce_seconds, queue_wait_seconds), 0.9) as p90_wait_seconds
from period_jobs
where is_covered(vo, project) and is_billable and queue_wait_seconds is not null
group by size
order by size desc

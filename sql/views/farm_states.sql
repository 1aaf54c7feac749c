-- One row per reading of the farm: what its cores and GPUs were doing.
-- Installed = busy + idle + draining + absent.
with absent as (
    select seen_date, count(*) as hosts, sum(cores)::bigint as cores, sum(gpus)::bigint as gpus
    from stored.farm_totals
    join absent_hosts on utc_time(seen_date) between first_missed_at and last_missed_at
    group by seen_date
)

select
    utc_time(seen_date) as seen_at,
    present.hosts + coalesce(absent.hosts, 0) as hosts,
    busy_cores + idle_cores + draining_cores + coalesce(absent.cores, 0) as installed_cores,
    busy_cores,
    idle_cores,
    draining_cores,
    coalesce(absent.cores, 0) as absent_cores,
    closed_cores,
    starved_cores,
    busy_gpus + idle_gpus + draining_gpus + coalesce(absent.gpus, 0) as installed_gpus,
    busy_gpus,
    idle_gpus,
    draining_gpus,
    coalesce(absent.gpus, 0) as absent_gpus
from stored.farm_totals as present
left join absent using (seen_date)
order by seen_date

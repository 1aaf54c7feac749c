-- One row per run before a job's last.
-- materialized: table
-- unique: ad_hash, run_number
select
    ad_hash,
    row_number() over (partition by ad_hash order by start_unix)::integer as run_number,
    start_unix,
    epochs.end_unix,
    claimed_seconds * wall_share as wall_seconds,
    case when jobs.cpu_seconds is not null then claimed_cpu_seconds * cpu_share end as cpu_seconds,
    epochs.node_cores,
    epochs.node_gpus,
    epochs.slot,
    epochs.pool,
    epochs.machine_attributes
from job_epochs as epochs
join epoch_shares using (ad_hash)
join job_facts as jobs using (ad_hash)
where not is_last

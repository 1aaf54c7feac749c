-- Epochs only share out the final ad's time. `earlier_runs` has one row for each run before a
-- job's last, and `epoch_shares` one for each job that has such runs.
create or replace table job_epochs as
select
    jobs.ad_hash,
    valid_date(epochs.current_start_date) as start_date,
    epochs.record_date as end_date,
    (epochs.record_date - start_date)::double as claimed_seconds,
    least(
        coalesce(valid_amount(user_cpu_seconds), 0) + coalesce(valid_amount(system_cpu_seconds), 0),
        1000 * greatest(claimed_seconds, 60)
    ) as claimed_cpu_seconds,
    coalesce(
        cores_per_node(cpus_provisioned, slot_cpus, matched_cpus, request_cpus, original_cpus),
        jobs.node_cores
    ) as node_cores,
    gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus) as node_gpus,
    epochs.remote_host as slot,
    epochs.remote_pool as pool,
    epochs.machine_attributes,
    coalesce(
        start_date >= jobs.last_start_date,
        start_date = max(start_date) over (partition by jobs.ad_hash)
        and host_of(epochs.remote_host) is not distinct from host_of(jobs.slot)
    ) as is_last
from epoch_ads as epochs
join job_facts as jobs using (global_job_id, born_date)
where
    jobs.is_billable
    and jobs.wall_seconds > 0
    -- A job whose last run took all of its time has nothing to share.
    and jobs.last_run_seconds is distinct from jobs.wall_seconds
    and valid_date(epochs.current_start_date) between coalesce(jobs.queued_date, 0) and epochs.record_date
-- A hold by the exit policy, or a reconnection, writes the same run again.
qualify row_number() over (
    partition by jobs.ad_hash, start_date order by epochs.record_date desc, epochs.ad_hash
) = 1;

create or replace table epoch_shares as
select
    ad_hash,
    count(*) filter (not is_last) as earlier_runs,
    sum(claimed_seconds) filter (not is_last) as earlier_seconds,
    coalesce(max(claimed_seconds) filter (is_last), any_value(jobs.last_run_seconds)) as last_seconds,
    -- Epochs that claim more than the final ad are scaled down to it.
    least(1, any_value(jobs.wall_seconds) / nullif(earlier_seconds + coalesce(last_seconds, 0), 0))
        as wall_share,
    least(
        1, any_value(jobs.cpu_seconds) / nullif(sum(claimed_cpu_seconds order by start_date), 0)
    ) as cpu_share
from job_epochs
join job_facts as jobs using (ad_hash)
group by ad_hash
having earlier_runs > 0;

create or replace table earlier_runs as
select
    ad_hash,
    row_number() over (partition by ad_hash order by start_date)::integer as run_number,
    start_date,
    epochs.end_date,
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
where not is_last;

-- One row per job that was seen in its queue with usage: the wall time that it had at least, and its
-- last run as seen. The schedd's clock times a reading, and the owner's later edits miss it.
-- A grid job and a CE job only mirror another job, and start afresh with the next.
-- materialized: table
-- unique: global_job_id, born_date, owner
with sightings as (
    select *, job_start_date < current_start_date is true as is_rerun
    from departed_ads
    semi join slice_job_ids using (global_job_id, born_date)
    anti join voided using (load_id)
    where peak_wall_seconds > 0 and routed_to_job_id is null and (job_universe is distinct from 9)
)

select
    global_job_id,
    born_date,
    owner,
    max({
        wall_seconds: peak_wall_seconds,
        seen_unix: peak_date,
        was_running: shadow_seconds is not null,
        was_schedd_restarted: left_daemon_date != peak_daemon_date,
        shadow_starts: shadow_starts,
        start_unix: current_start_date,
        cpu_seconds: user_cpu_seconds + coalesce(system_cpu_seconds, 0),
        cores: positive_count(least_held(cpus_provisioned, request_cpus, is_rerun)),
        gpus: valid_count(least_held(gpus_provisioned, request_gpus, is_rerun)),
        memory_mib: valid_mib(least_held(provisioned_memory_mib, asked_memory_mib, is_rerun))
    }) as seen
from sightings
group by global_job_id, born_date, owner

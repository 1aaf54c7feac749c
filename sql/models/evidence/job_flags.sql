-- One row per job, with a flag for each thing in its own records that is odd or in dispute.
-- unique: ad_hash
select
    *,
    concat(
        case when job_status is null then 'partial ' end,
        case
            when wall_seconds is null then 'absurd_wall_time '
            when corrected_wall_seconds > coalesce(remote_wall_seconds, 0)
                and (has_reconnected or shadow_starts > job_starts and is_single_run is not true)
                and remote_wall_seconds >= coalesce(shadow_seconds, 0)
                then 'schedd_restart '
            when corrected_wall_seconds is not null then 'disputed_wall_time '
            when wall_seconds > end_unix - queued_unix + date_tolerance_seconds()
                then 'wall_exceeds_lifetime '
            -- A schedd that dies forgets part of each run, whether or not the run goes on.
            when wall_seconds + 2 * timing_tolerance_seconds() < seen.wall_seconds then case
                when has_reconnected
                    or coalesce(seen.was_schedd_restarted, shadow_starts > seen.shadow_starts)
                    then 'schedd_restart '
                else 'disputed_wall_time '
            end
            when has_reconnected and proven_run_seconds is null and ran_here then 'schedd_restart '
            when ran_here and remote_wall_seconds is null and has_exited then 'disputed_wall_time '
            when ran_here and shadow_starts = 1 and proven_run_seconds is null
                and last_wall_seconds is not null
                and not agree(wall_seconds, last_wall_seconds)
                then 'disputed_wall_time '
        end,
        case
            when cpu_seconds is null and claimed_cpu_seconds is not null then 'absurd_cpu_time '
            when is_cpu_disputed then 'disputed_cpu_time '
            -- A starter's estimate for a running job is not exact.
            when seen.start_unix = current_start_date and not has_reconnected
                and cpu_seconds + 60 < 0.9 * seen.cpu_seconds
                then 'disputed_cpu_time '
        end,
        case when cpu_seconds > 2 * (wall_seconds + 60) * node_cores * nodes then 'cpu_exceeds_cores ' end,
        case when known_node_cores is null then 'cores_assumed ' end,
        case
            when greatest(cpus_provisioned, slot_cpus, request_cpus, gpus_provisioned) > highest_count()
                then 'absurd_cores '
            when ran_here
                and (
                    claimed_cores != node_cores or copied_cores != node_cores
                    or requested_cores > node_cores
                    or (seen.start_unix = current_start_date and seen.node_cores > node_cores)
                )
                then 'disputed_cores '
        end,
        case
            when ran_here
                and (
                    claimed_gpus != node_gpus or assigned_gpu_count != node_gpus
                    or request_gpus > node_gpus
                )
                then 'disputed_gpus '
        end,
        case
            when claimed_nodes != nodes or listed_nodes != nodes or listed_nodes != max_hosts
                then 'mixed_nodes '
        end,
        case
            when greatest(q_date, job_start_date, completion_date, status_date) >= year_2100_unix()
                then 'absurd_date '
            when end_unix != record_date then 'disputed_end '
            when is_queue_time_disputed then 'disputed_queue_time '
        end,
        case when source_schedd is not null or has_foreign_cluster or schedd = '' then 'disputed_id ' end,
        case
            when coalesce(starter_exit_status, epoch_write_date) is not null or job_status not in (3, 4)
                then 'disputed_kind '
        end,
        case when ran_here and job_universe in (7, 9, 12) then 'disputed_universe ' end,
        case when routed_to_job_id is not null then 'disputed_ce_job ' end,
        case when routed_from_job_id is not null and not is_routed then 'disputed_routing ' end,
        case when has_borrowed_token then 'disputed_token ' end,
        case
            when last_epoch.slot is not null and (
                (host_of(last_epoch.slot) is distinct from host_of(claimed_slot))
                or (last_epoch.pool is distinct from label(last_remote_pool))
            ) then 'disputed_host '
        end,
        case when unevaluated is not null then 'costly_expression ' end
    ) as flag_text
from job_figures

-- One row per job, with the wall time, CPU time and cores that it is billed for.
-- unique: ad_hash
with cpu_times as (
    select
        *,
        coalesce(corrected_wall_seconds, valid_seconds(coalesce(remote_wall_seconds, 0))) as wall_seconds,
        coalesce(user_cpu_seconds + system_cpu_seconds, user_cpu_seconds, system_cpu_seconds)
            as last_cpu_seconds,
        coalesce(
            cumulative_user_cpu_seconds + cumulative_system_cpu_seconds,
            cumulative_user_cpu_seconds,
            cumulative_system_cpu_seconds
        ) as all_cpu_seconds,
        -- One shadow writes the same CPU time three times: twice into the job, and into the epoch.
        ran_here and shadow_starts = 1 and not agree(last_cpu_seconds, all_cpu_seconds)
        and (all_cpu_seconds > 0 or last_epoch is not null) as is_cpu_disputed,
        case
            when is_cpu_disputed
                and (
                    agree(last_epoch.cpu_seconds, last_cpu_seconds)
                    or agree(last_epoch.cpu_seconds, all_cpu_seconds)
                )
                then last_epoch.cpu_seconds
            -- A schedd restart can count a single run's CPU time twice in the cumulative value.
            when coalesce(job_starts, 0) <= 1 and last_cpu_seconds > 0 then last_cpu_seconds
            else greatest(last_cpu_seconds, all_cpu_seconds)
        end as claimed_cpu_seconds
    from slot_sizes
)

select
    *,
    case
        when claimed_cpu_seconds between 0 and most_cpu_seconds(wall_seconds) then claimed_cpu_seconds
        when claimed_cpu_seconds is null and wall_seconds = 0 then 0
    end as cpu_seconds,
    coalesce(known_node_cores, 1) as node_cores,
    cut_text(coalesce(last_remote_host, remote_host), longest_identifier()) as claimed_slot,
    case
        when corrected_wall_seconds is not null or not agree(last_wall_seconds, proven_run_seconds)
            then coalesce(proven_run_seconds, shadow_seconds)
        else shadow_seconds
    end as proven_last_seconds
from cpu_times

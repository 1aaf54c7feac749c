-- One row per doubtful job: what its final ad says of its runs here, beside its epochs and its queue.
-- In three cases the ad is restated, since HTCondor itself keeps it from being a record of those runs.
-- materialized: table
-- unique: ad_hash
with epochs as (
    select
        ad_hash,
        count(*) as epoch_count,
        sum(seconds order by start_unix) as epoch_seconds,
        min(start_unix) as first_epoch_unix,
        bool_or(follows_unrecorded_run) is true as lacks_an_epoch,
        list({start_unix: start_unix, seconds: seconds, cpu_seconds: cpu_seconds} order by start_unix)
            as epoch_list,
        arg_max(job_epochs, start_unix) as newest_epoch
    from job_epochs
    group by ad_hash
),

witnesses as (
    select
        ads.*,
        jobs.job_universe,
        jobs.ran_here,
        jobs.queued_unix,
        jobs.started_unix,
        jobs.end_unix,
        jobs.used_memory_mib,
        jobs.used_gpus,
        jobs.requested_memory_mib,
        jobs.outcome != 'removed' as has_exited,
        epochs.* exclude (ad_hash),
        seen,
        valid_seconds(weighted_wall_seconds / coalesce(nullif(slot_weight, 0), 1)) as slot_seconds,
        greatest(newest_epoch.end_unix, valid_unix(vacate_date), valid_unix(lease_date)) as left_slot_unix,
        -- A router overwrites the original's times and size with those of its copy, which ran elsewhere.
        routed_to_job_id is not null and jobs.ran_here and coalesce(epoch_seconds, slot_seconds) is not null
        and (
            not has_exited and left_slot_unix is not null
            or left_slot_unix <= current_start_date
            and not agree(committed_seconds, jobs.end_unix - current_start_date)
        ) is true as is_routed_away,
        case when is_routed_away and current_start_date > left_slot_unix then current_start_date end
            as copy_start_date,
        newest_epoch.is_last or is_routed_away and newest_epoch.end_unix >= left_slot_unix
            - timing_tolerance_seconds() as has_last_epoch,
        case
            when copy_start_date is null then current_start_date
            when has_last_epoch then newest_epoch.start_unix
            when last_start_date <= left_slot_unix then last_start_date
        end as own_start_date,
        least(
            first_epoch_unix,
            case when not (is_routed_away and jobs.started_unix > left_slot_unix) then jobs.started_unix end
        ) as own_started_unix,
        -- The weighted time is too long if an earlier run had more cores.
        greatest(
            epoch_seconds,
            left_slot_unix - own_start_date,
            least(
                coalesce(slot_seconds, 0),
                least(left_slot_unix + unheard_run_seconds(), copy_start_date)
                - coalesce(own_started_unix, jobs.queued_unix)
            )
        ) as own_wall_seconds,
        -- A router's copy inherits the original's starts, its cumulative CPU time and its slot.
        jobs.routed_from_job_id is not null and job_start_date < jobs.queued_unix is true as is_late_copy,
        is_late_copy and not jobs.ran_here and last_remote_host is not null as has_inherited_slot,
        is_late_copy and last_start_date < jobs.queued_unix is true as has_inherited_starts,
        is_late_copy and (epoch_count > 0 or last_start_date >= jobs.queued_unix is not true) is true
            as has_known_own_cpu,
        -- condor_rm -forcex writes the ad while the shadow lives, before its run is added.
        ads.job_status = 3 and not has_exited and not is_routed_away and remote_host is not null
        and shadow_birth_date between greatest(current_start_date, jobs.queued_unix) and jobs.end_unix
        is true as is_forced,
        -- A worker that no longer hears from its shadow ends the run.
        greatest(shadow_birth_date, least(jobs.end_unix, valid_unix(lease_date) + unheard_run_seconds()))
            as forced_end_unix
    from doubtful_ads as ads
    join final_ads as jobs using (ad_hash)
    left join epochs using (ad_hash)
    left join queue_peaks as peaks
        on peaks.global_job_id = ads.global_job_id and peaks.born_date = ads.born_date
        and peaks.owner = ads.owner
)

select
    * replace (
        has_exited and not is_routed_away as has_exited,
        case
            when is_routed_away then own_wall_seconds
            when is_forced then coalesce(remote_wall_seconds, 0) + forced_end_unix - shadow_birth_date
            else remote_wall_seconds
        end as remote_wall_seconds,
        case
            when is_forced then forced_end_unix - shadow_birth_date
            when not is_routed_away then last_wall_seconds
        end as last_wall_seconds,
        case
            when is_forced then weighted_wall_seconds + slot_weight * (forced_end_unix - shadow_birth_date)
            else weighted_wall_seconds
        end as weighted_wall_seconds,
        case
            when is_forced then forced_end_unix
            when not is_routed_away then vacate_date
            -- The queue hears of a lease only now and then, and a shadow that dies leaves no later date.
            when own_start_date = own_started_unix then own_start_date + own_wall_seconds
            else left_slot_unix
        end as vacate_date,
        own_start_date as current_start_date,
        own_started_unix as started_unix,
        case
            when not has_inherited_slot and (copy_start_date is null or slot_cpus is null)
                then cpus_provisioned
        end as cpus_provisioned,
        case when not has_inherited_slot and copy_start_date is null then provisioned_memory_mib end
            as provisioned_memory_mib,
        case when not has_inherited_slot then slot_cpus end as slot_cpus,
        if(has_inherited_slot, '', machine_attributes) as machine_attributes,
        if(
            has_known_own_cpu,
            list_sum(list_transform(epoch_list, lambda run: run.cpu_seconds)),
            cumulative_user_cpu_seconds
        ) as cumulative_user_cpu_seconds,
        case when not has_known_own_cpu then cumulative_system_cpu_seconds end
            as cumulative_system_cpu_seconds,
        case when not (is_routed_away or has_inherited_starts) then job_starts end as job_starts,
        case when not (is_routed_away or has_inherited_starts) then shadow_starts end as shadow_starts,
        case when not is_routed_away then user_cpu_seconds end as user_cpu_seconds,
        case when not is_routed_away then system_cpu_seconds end as system_cpu_seconds
    ),
    case when has_last_epoch then newest_epoch end as last_epoch
from witnesses

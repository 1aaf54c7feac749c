-- One row per doubtful job: what its final ad says of its runs here, beside its epochs and its queue.
-- In two cases the ad is restated, since HTCondor itself keeps it from being a record of those runs.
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
        greatest(newest_epoch.end_unix, valid_unix(vacate_date)) as left_slot_unix,
        -- A router overwrites the times of the original with those of its copy, which ran elsewhere.
        routed_to_job_id is not null and jobs.ran_here and coalesce(epoch_seconds, slot_seconds) is not null
        and (
            not has_exited and left_slot_unix is not null
            or left_slot_unix <= current_start_date
            and not agree(committed_seconds, jobs.end_unix - current_start_date)
        ) is true as is_routed_away,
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
            when is_routed_away then greatest(epoch_seconds, slot_seconds)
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
        case when is_forced then forced_end_unix else vacate_date end as vacate_date,
        case
            when not is_routed_away or current_start_date < left_slot_unix then current_start_date
            else coalesce(newest_epoch.start_unix, last_start_date)
        end as current_start_date,
        least(
            first_epoch_unix,
            case when not (is_routed_away and started_unix >= left_slot_unix) then started_unix end
        )
            as started_unix,
        case when not is_routed_away then job_starts end as job_starts,
        case when not is_routed_away then shadow_starts end as shadow_starts,
        case when not is_routed_away then user_cpu_seconds end as user_cpu_seconds,
        case when not is_routed_away then system_cpu_seconds end as system_cpu_seconds
    ),
    case when newest_epoch.is_last or is_routed_away then newest_epoch end as last_epoch
from witnesses

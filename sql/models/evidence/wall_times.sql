-- One row per doubtful job, with its wall time. RemoteWallClockTime stands between the least that its
-- runs and its queue prove, and the most that is possible.
-- materialized: table
-- unique: ad_hash
with claims as (
    select
        *,
        valid_seconds(remote_wall_seconds) as claimed_seconds,
        -- A shadow that is cut off from its worker keeps a removed job in the queue.
        greatest(
            end_unix,
            newest_epoch.end_unix,
            case when not has_exited then least(valid_unix(finished_hook_date), end_unix + 86400) end
        ) as latest_unix,
        latest_unix - least(queued_unix, nullif(born_date, 0)) as lifetime_seconds,
        case
            when started_unix = job_start_date and not agree(slot_seconds, remote_wall_seconds)
                then latest_unix - started_unix
            else lifetime_seconds
        end as possible_seconds,
        case
            when has_exited then end_unix
            else least(
                end_unix,
                coalesce(
                    last_start_unix + ceil(coalesce(proven_seconds, dated_seconds, shadow_seconds))::bigint,
                    case when is_routed_away then left_slot_unix end
                )
            )
        end as last_end_unix,
        -- Without proof, the last shadow that ended may be that of an earlier run.
        case
            when ran_here
                then greatest(
                    coalesce(proven_seconds, 0) + proven_earlier_seconds,
                    shadow_seconds * (proven_seconds is null)::integer
                )
        end as recorded_seconds
    from job_claims
    join last_runs using (ad_hash)
),

bounds as (
    select
        *,
        case when ran_here then least(recorded_seconds, lifetime_seconds + timing_tolerance_seconds()) end
            as least_seconds,
        case
            when proven_seconds is not null and not has_unrecorded_run then least_seconds
            -- A grid job can end between two polls, and so never count as started.
            when not (ran_here or has_exited) and job_universe != 9
                and job_starts = 0 and shadow_starts is null and started_unix is null
                then 0
        end as whole_seconds,
        -- A shadow can be slow to exit, but then both attributes of a single run show that.
        case
            when is_single_run and not was_restarted and remote_wall_seconds != shadow_seconds then 0
            when whole_seconds = 0 then 0
            else shadow_exit_seconds() * attempts
        end + timing_tolerance_seconds() as excess_seconds,
        -- What a reading saw, and the runs since. Epochs of all runs are the better witness.
        case
            when ran_here and (last_epoch is null or has_unrecorded_run) and seen is not null then least(
                lifetime_seconds,
                seen.wall_seconds + coalesce(
                    case
                        when last_start_unix > seen.seen_unix then proven_seconds
                        when proven_seconds is null then 0
                        when seen.was_running then last_end_unix - seen.seen_unix
                        else greatest(last_end_unix - seen.seen_unix, 0)
                    end,
                    0
                ) + coalesce(list_sum(list_transform(
                    epoch_list[:earlier_epochs],
                    lambda run: greatest(0, least(run.seconds, run.start_unix + run.seconds - seen.seen_unix))
                )), 0)
            )
        end as seen_seconds
    from claims
),

by_own_records as (
    select
        *,
        claimed_seconds > possible_seconds + shadow_exit_seconds() is true as is_impossible,
        case
            when coalesce(claimed_seconds, 0) + timing_tolerance_seconds() * attempts < least_seconds
                then least_seconds
            when was_restarted and coalesce(claimed_seconds, 0) < least_seconds then least_seconds
            when remote_wall_seconds is not null and claimed_seconds is null then whole_seconds
            when claimed_seconds > whole_seconds + excess_seconds then whole_seconds
            when is_impossible
                then greatest(least(possible_seconds, latest_unix - started_unix), least_seconds, 0)
            else coalesce(claimed_seconds, 0)
        end as own_seconds
    from bounds
),

verdicts as (
    select
        *,
        seen_seconds > own_seconds + 2 * timing_tolerance_seconds() * attempts is true as is_from_queue,
        case when is_from_queue then seen_seconds else own_seconds end as wall_seconds,
        -- A schedd that is down for longer than the lease books nothing of the run.
        ran_here and not is_routed_away
        and (
            is_last_run_unbooked
            or own_seconds
            <= coalesce(proven_seconds, 0) + proven_earlier_seconds + timing_tolerance_seconds()
        )
        and case
            when proven_seconds is null
                then not has_exited and dated_seconds is null
                    and (shadow_seconds is null or earlier_epochs > 0)
                    and end_unix - last_start_unix > 5 * timing_tolerance_seconds()
            else shows_unrecorded_run
                and (earlier_epochs > 0 or vacate_date between started_unix and last_start_unix is not true)
        end is true as has_lost_run,
        -- The owner's edit leaves a total below the last shadow's life, and a restart does not.
        coalesce(remote_wall_seconds >= coalesce(shadow_seconds, 0), false) and (
            was_restarted or shadow_starts > job_starts and not is_single_run
            or is_from_queue and coalesce(seen.was_schedd_restarted, shadow_starts > seen.shadow_starts)
        ) is true as is_explained
    from by_own_records
)

select
    ad_hash,
    wall_seconds,
    case
        when own_seconds = claimed_seconds or own_seconds > claimed_seconds and is_explained
            then claimed_seconds
    end as booked_seconds,
    last_end_unix,
    case
        when proven_seconds is not null then case
            when wall_seconds = claimed_seconds and is_single_run then wall_seconds else proven_seconds
        end
        when is_last_run_unbooked then greatest(wall_seconds - claimed_seconds, 0)
        when not has_lost_run
            then coalesce(shadow_seconds, case when dated_seconds <= wall_seconds then dated_seconds end)
    end as last_run_seconds,
    has_lost_run or is_last_run_unbooked or is_from_queue or is_impossible and whole_seconds is null
    or proven_seconds is null and (was_restarted and ran_here or earlier_epochs + 1 < attempts)
    or was_restarted and has_unrecorded_run
    -- A job that had just ended when its schedd died is given its end again after the outage.
    or was_restarted and shadow_starts > 1 and last_epoch is null and has_exited
    and saved_seconds < proven_seconds and not agree(saved_seconds, proven_seconds)
    or is_routed_away and wall_seconds > left_slot_unix - started_unix + 5 * timing_tolerance_seconds()
    or is_forced and last_epoch is null and forced_end_unix < end_unix as is_uncertain,
    case
        when wall_seconds is null then 'absurd_wall_time'
        when is_routed_away then 'routed_away'
        when is_forced and wall_seconds >= claimed_seconds then 'forced_removal'
        when is_impossible and whole_seconds is null then 'wall_exceeds_lifetime'
        when has_lost_run and (own_seconds = coalesce(claimed_seconds, 0) or is_explained) then 'lost_run'
        when wall_seconds > coalesce(remote_wall_seconds, 0) and is_explained then 'schedd_restart'
        when wall_seconds != coalesce(remote_wall_seconds, 0) then 'disputed_wall_time'
        when not ran_here then null
        when was_restarted and proven_seconds is null then 'schedd_restart'
        when remote_wall_seconds is null and has_exited then 'disputed_wall_time'
        when shadow_starts = 1 and proven_seconds is null
            and not agree(wall_seconds, coalesce(last_wall_seconds, wall_seconds))
            then 'disputed_wall_time'
    end as wall_flag
from verdicts

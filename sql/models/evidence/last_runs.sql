-- One row per doubtful job: how long its last run took, and what is known of the runs before it.
-- materialized: table
-- unique: ad_hash
with starts as (
    select
        *,
        coalesce(
            last_epoch.start_unix,
            case when current_start_date between queued_unix and end_unix then current_start_date end::bigint
        ) as last_start_unix,
        end_unix - coalesce(queued_unix, 0) + timing_tolerance_seconds() as lifetime_seconds,
        -- A restart gives the same run a new shadow. A network fault also counts as a reconnection.
        coalesce(shadow_starts, 2) > 1 and (
            job_reconnects > 0
            or shadow_starts > job_starts and started_unix = current_start_date
            or is_forced and shadow_birth_date > current_start_date + timing_tolerance_seconds()
        ) is true as was_restarted,
        greatest(job_starts, shadow_starts - coalesce(job_reconnects, 0), 1) as attempts,
        coalesce(epoch_count, 0) - (last_epoch is not null)::integer as earlier_epochs,
        coalesce(epoch_seconds - coalesce(last_epoch.seconds, 0), 0) as earlier_epoch_seconds
    from job_claims
),

witnesses as (
    select
        *,
        -- A job can be removed long after its last run, so only these dates end that run.
        case
            when has_exited then end_unix
            else greatest(
                case when vacate_date between last_start_unix and end_unix then vacate_date end,
                case
                    when was_restarted and lease_date between last_start_unix and end_unix then lease_date
                end
            )
        end - last_start_unix as dated_seconds,
        -- LastRemoteWallClockTime is that of the run before if the last shadow never ended.
        (
            not has_exited and last_epoch is null and vacate_date <= last_start_unix
            and last_wall_seconds - (vacate_date - last_start_date)
            between -timing_tolerance_seconds() and 5 * timing_tolerance_seconds()
            and (attempts > 2 or remote_wall_seconds < 2 * last_wall_seconds)
        ) is true as is_last_run_unbooked,
        -- The life of the last shadow, which can outlast the job's removal.
        case
            when last_wall_seconds between 0 and lifetime_seconds + unheard_run_seconds()
                and not is_last_run_unbooked then last_wall_seconds
        end as shadow_seconds,
        -- Checkpoints, another clock and repeated updates all move this one, so it can only second another.
        case
            when committed_seconds between 1 and lifetime_seconds then committed_seconds
        end as saved_seconds,
        (
            started_unix < least(first_epoch_unix, last_start_unix) - timing_tolerance_seconds()
            or lacks_an_epoch
            or seen.was_running and seen.seen_unix < first_epoch_unix
        ) is true as shows_unrecorded_run,
        earlier_epochs + 1 < attempts and not (was_restarted and job_starts <= 1 and earlier_epochs = 0)
        or shows_unrecorded_run as has_unrecorded_run
    from starts
),

proofs as (
    select
        *,
        earlier_epochs = 0 and not has_unrecorded_run as is_single_run,
        -- The length of the last run, where two records agree on it.
        case
            when not ran_here then null
            when was_restarted and coalesce(last_epoch.seconds, dated_seconds) >= coalesce(shadow_seconds, 0)
                then coalesce(last_epoch.seconds, dated_seconds)
            when agree(shadow_seconds, last_epoch.seconds) then shadow_seconds
            when agree(last_epoch.seconds, dated_seconds) or agree(last_epoch.seconds, saved_seconds)
                then last_epoch.seconds
            -- The owner can write all the others.
            when last_epoch.seconds > coalesce(shadow_seconds, 0) then last_epoch.seconds
            when agree(shadow_seconds, dated_seconds) then shadow_seconds
            when is_single_run and agree(remote_wall_seconds, dated_seconds) then remote_wall_seconds
            when agree(saved_seconds, dated_seconds) then saved_seconds
            when is_single_run and agree(slot_seconds, dated_seconds) then dated_seconds
            when agree(shadow_seconds, saved_seconds) then shadow_seconds
            -- Some old versions left the wall time of a busy job at 0.
            when is_single_run and coalesce(remote_wall_seconds, 0) = 0 and user_cpu_seconds > 60
                then dated_seconds
        end as proven_seconds
    from witnesses
)

select
    ad_hash,
    last_start_unix,
    attempts,
    was_restarted,
    is_single_run,
    shows_unrecorded_run,
    has_unrecorded_run,
    is_last_run_unbooked,
    earlier_epochs,
    dated_seconds,
    shadow_seconds,
    saved_seconds,
    proven_seconds,
    greatest(
        earlier_epoch_seconds,
        -- The dates of the run before count where a restart cut the total, or the slot's time seconds them.
        case
            when last_start_date >= queued_unix and vacate_date <= last_start_unix
                and (
                    was_restarted or is_last_run_unbooked
                    or agree(slot_seconds, proven_seconds + vacate_date - last_start_date)
                )
                then vacate_date - last_start_date
        end,
        -- No machine is large enough to give the earlier runs their weighted time in the time that is left.
        case
            when shows_unrecorded_run and slot_weight = slot_cpus and slot_cpus > 0 and earlier_epochs = 0
                and slot_seconds - shadow_seconds - timing_tolerance_seconds()
                > greatest(remote_wall_seconds - shadow_seconds, 0) * most_cores_of_a_machine() / slot_cpus
                then least(slot_seconds - shadow_seconds, last_start_unix - started_unix)
        end
    ) as proven_earlier_seconds
from proofs

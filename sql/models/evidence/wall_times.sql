-- One row per job, with the wall time that its records prove. RemoteWallClockTime stands unless
-- other records that agree with each other rule it out.
-- unique: ad_hash
with last_runs as (
    select
        *,
        coalesce(last_epoch.start_unix, claimed_start_unix) as last_start_unix,
        coalesce(job_reconnects, 0) > 0 as has_reconnected,
        -- A job can be removed long after its last run, so only these dates end that run.
        case
            when has_exited then end_unix
            else greatest(
                case when vacate_date between last_start_unix and end_unix then vacate_date end,
                case
                    when has_reconnected and lease_date between last_start_unix and end_unix
                        then lease_date
                end
            )
        end - last_start_unix as dated_seconds,
        end_unix - coalesce(queued_unix, 0) + timing_tolerance_seconds() as lifetime_seconds,
        case
            when last_wall_seconds between 0 and lifetime_seconds
                then last_wall_seconds
        end as shadow_seconds,
        case
            when committed_seconds between 1 and lifetime_seconds
                then committed_seconds
        end as saved_seconds,
        coalesce(epoch_seconds - coalesce(last_epoch.seconds, 0), 0) as earlier_epoch_seconds,
        -- Each reconnection starts a shadow, and no run.
        greatest(job_starts, shadow_starts - coalesce(job_reconnects, 0), 1) as attempts,
        attempts = 1
        and earlier_epoch_seconds = 0
        and coalesce(started_unix = claimed_start_unix, true) as is_single_run
    from job_claims
),

proofs as (
    select
        *,
        -- The length of the last run, where two records agree on it.
        case
            when not ran_here then null
            when has_reconnected then coalesce(last_epoch.seconds, dated_seconds)
            when agree(shadow_seconds, last_epoch.seconds) or agree(shadow_seconds, dated_seconds)
                then shadow_seconds
            when agree(last_epoch.seconds, dated_seconds) or agree(last_epoch.seconds, saved_seconds)
                then last_epoch.seconds
            when agree(saved_seconds, dated_seconds) then saved_seconds
            when agree(shadow_seconds, saved_seconds) then shadow_seconds
            -- Some old versions left the wall time of a busy job at 0.
            when is_single_run and coalesce(remote_wall_seconds, 0) = 0 and user_cpu_seconds > 60
                then dated_seconds
        end as proven_run_seconds,
        greatest(
            earlier_epoch_seconds,
            case
                when has_reconnected and last_start_date >= queued_unix and vacate_date <= last_start_unix
                    then vacate_date - last_start_date
            end
        ) as proven_earlier_seconds
    from last_runs
),

bounds as (
    select
        *,
        -- No honest job has less wall time than its last shadow had, or than it committed.
        case
            when ran_here then least(
                greatest(
                    coalesce(proven_run_seconds, shadow_seconds, 0) + proven_earlier_seconds,
                    case when proven_run_seconds is null or not is_single_run then saved_seconds end
                ),
                lifetime_seconds
            )
        end as least_seconds,
        case
            when proven_run_seconds is not null and (is_single_run or epoch_count >= attempts)
                then least_seconds
            -- A grid job can end between two polls, and so never count as started.
            when not (ran_here or has_exited) and job_universe != 9
                and job_starts = 0 and shadow_starts is null and started_unix is null
                then 0
        end as whole_seconds,
        -- A shadow can be slow to exit, but then both attributes of a single run show that.
        case
            when is_single_run and not has_reconnected and remote_wall_seconds != shadow_seconds then 0
            when whole_seconds = 0 then 0
            else shadow_exit_seconds() * attempts
        end + timing_tolerance_seconds() as excess_seconds
    from proofs
)

select
    *,
    case
        when coalesce(claimed_wall_seconds, 0) + timing_tolerance_seconds() * attempts < least_seconds
            then least_seconds
        when has_reconnected and coalesce(claimed_wall_seconds, 0) < least_seconds then least_seconds
        when remote_wall_seconds is not null and claimed_wall_seconds is null then whole_seconds
        when claimed_wall_seconds > whole_seconds + excess_seconds then whole_seconds
    end as corrected_wall_seconds
from bounds

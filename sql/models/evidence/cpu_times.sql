-- One row per doubtful job, with its CPU time.
-- unique: ad_hash
with witnesses as (
    select
        *,
        sum_of_known(user_cpu_seconds, system_cpu_seconds) as last_cpu_seconds,
        sum_of_known(cumulative_user_cpu_seconds, cumulative_system_cpu_seconds) as all_cpu_seconds,
        list_sum(list_transform(epoch_list[:earlier_epochs], lambda run: run.cpu_seconds))
            as earlier_cpu_seconds,
        -- One shadow writes the same CPU time three times: twice into the job, and into the epoch.
        -- For a parallel job, the cumulative one is that of the first node alone.
        (
            ran_here and shadow_starts = 1 and not is_forced and case
                when nodes > 1 then last_cpu_seconds + timing_tolerance_seconds() < all_cpu_seconds
                    or not agree(last_cpu_seconds, coalesce(last_epoch.cpu_seconds, last_cpu_seconds))
                else not agree(last_cpu_seconds, all_cpu_seconds)
                    and (all_cpu_seconds > 0 or last_epoch is not null)
            end
        ) is true as is_disputed
    from job_claims
    join last_runs using (ad_hash)
    join wall_times using (ad_hash)
    join slot_sizes using (ad_hash)
),

claims as (
    select
        *,
        case
            when is_disputed and (
                nodes > 1 and last_epoch is not null
                or agree(last_epoch.cpu_seconds, last_cpu_seconds)
                or agree(last_epoch.cpu_seconds, all_cpu_seconds)
            ) then last_epoch.cpu_seconds
            when is_routed_away
                then coalesce(
                    all_cpu_seconds, list_sum(list_transform(epoch_list, lambda run: run.cpu_seconds))
                )
            when nodes > 1 and earlier_epochs > 0
                then greatest(all_cpu_seconds, last_cpu_seconds + earlier_cpu_seconds)
            -- A restart can count a run twice in the cumulative value, and can drop it from NumJobStarts.
            when was_restarted and not is_single_run and all_cpu_seconds > last_cpu_seconds then least(
                all_cpu_seconds,
                last_cpu_seconds + case
                    when earlier_epochs > 0 and not shows_unrecorded_run then earlier_cpu_seconds
                    when job_starts <= 2 then greatest(
                        earlier_cpu_seconds, (wall_seconds - last_run_seconds) * node_cores * nodes
                    )
                end
            )
            when coalesce(job_starts, 0) <= 1 and last_cpu_seconds > 0 then last_cpu_seconds
            else greatest(last_cpu_seconds, all_cpu_seconds)
        end as claimed_seconds
    from witnesses
)

select
    ad_hash,
    case
        when claimed_seconds between 0 and most_cpu_seconds(wall_seconds) then claimed_seconds
        when claimed_seconds is null and wall_seconds = 0 then 0
    end as cpu_seconds,
    concat(
        case
            when cpu_seconds is null and claimed_seconds is not null then 'absurd_cpu_time '
            when is_disputed and last_cpu_seconds is distinct from all_cpu_seconds then 'disputed_cpu_time '
            -- A starter's estimate for a running job is not exact.
            when seen.start_unix = current_start_date and not was_restarted
                and cpu_seconds + 60 < 0.9 * seen.cpu_seconds
                then 'disputed_cpu_time '
        end,
        case when cpu_seconds > 2 * (wall_seconds + 60) * node_cores * nodes then 'cpu_exceeds_cores ' end
    ) as cpu_flags
from claims

-- One row per job: what its final ad claims, beside what its epochs, its source and its queue say.
-- unique: ad_hash
with epochs as (
    select
        global_job_id,
        born_date,
        count(*) as epoch_count,
        sum(seconds) as epoch_seconds,
        min(start_unix) as first_epoch_unix,
        arg_max(epoch_runs, start_unix) as newest_epoch
    from epoch_runs
    group by global_job_id, born_date
),

claims as (
    select
        ads.*,
        epochs.* exclude (global_job_id, born_date),
        foreign_ids.source_schedd,
        queue_peaks.seen,
        had_a_slot(last_remote_host, slot_cpus) or epoch_count > 0 is true as ran_here,
        -- A CE removes completed jobs that nobody collects; they keep their CompletionDate.
        coalesce(job_status, 4) = 4
        or (completion_date = end_unix or agree(end_unix - current_start_date, committed_seconds)) is true
        and completion_date > 0 is true as has_exited,
        case when current_start_date between queued_unix and end_unix then current_start_date end::bigint
            as claimed_start_unix,
        valid_seconds(remote_wall_seconds) as claimed_wall_seconds
    from counted_job_ads as ads
    left join epochs using (global_job_id, born_date)
    left join queue_peaks using (global_job_id, born_date, owner)
    left join foreign_ids using (load_id, ad_hash)
    where is_in_slice and not is_incoming
)

select
    *,
    case
        when newest_epoch.start_unix >= claimed_start_unix or agree(newest_epoch.end_unix, end_unix)
            then newest_epoch
    end as last_epoch
from claims

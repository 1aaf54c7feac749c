-- One row per job in a listing, in its order, with the wall time that all listings so far prove.
-- That is more than the queue shows once a schedd has lost a run, or the owner has edited it.
with earlier_peaks as (
    select still_listed.position, arg_max(earlier, earlier.peak_wall_seconds) as job
    from still_listed
    join earlier_jobs as earlier on earlier.position = still_listed.earlier_position
    group by still_listed.position
),

compared as (
    select
        *,
        case
            when shadow_seconds is not null
                then greatest(
                    seen_date - greatest(job.peak_date, least(current_start_date, shadow_birth_date)), 0
                )
        end as seconds_since,
        job.peak_wall_seconds + coalesce(seconds_since, 0) as proven_seconds,
        proven_seconds > wall_seconds as has_fallen
    from listed_sightings
    left join earlier_peaks using (position)
)

select
    position,
    job_name as global_job_id,
    seen_date as record_date,
    born_date,
    shadow_seconds,
    case when has_fallen then proven_seconds else wall_seconds end as peak_wall_seconds,
    case when has_fallen and seconds_since is null then job.peak_date else seen_date end as peak_date,
    case when has_fallen then job.peak_daemon_date else daemon_start_date end as peak_daemon_date
from compared
order by position

-- One row per job in a listing, in its order, with the most wall time that any listing showed for it.
with earlier_peaks as (
    select still_listed.position, arg_max(earlier, earlier.peak_wall_seconds) as job
    from still_listed
    join earlier_jobs as earlier on earlier.position = still_listed.earlier_position
    group by still_listed.position
),

compared as (
    select *, job.peak_wall_seconds > wall_seconds as has_fallen
    from listed_sightings
    left join earlier_peaks using (position)
)

select
    position,
    job_name as global_job_id,
    seen_date as record_date,
    born_date,
    shadow_seconds,
    case when has_fallen then job.peak_wall_seconds else wall_seconds end as peak_wall_seconds,
    case when has_fallen then job.peak_date else seen_date end as peak_date,
    case when has_fallen then job.peak_daemon_date else daemon_start_date end as peak_daemon_date
from compared
order by position

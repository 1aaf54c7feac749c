-- One row per job that no history has given, as the final ad that it would have had, had it ended when
-- it was last seen. So the rules for finished jobs apply to it as they stand.
with ads as (
    select * from listed_ads
    union all by name
    select * from open_departure_ads
),

timed as (
    select
        *,
        shadow_seconds is not null as has_shadow,
        least(
            record_date,
            case
                when job_status in (3, 4) then coalesce(valid_unix(completion_date), valid_unix(status_date))
            end
        ) as end_unix
    from ads
    semi join sighting_states using (load_id, ad_hash)
)

select
    * replace (
        end_unix as record_date,
        end_unix::double as status_date,
        null::double as shadow_birth_date,
        case when has_shadow or job_status = 4 then 4 else 3 end::double as job_status,
        case
            when has_shadow or (job_status in (3, 4) and completion_date > 0) then end_unix else 0
        end::double as completion_date,
        coalesce(remote_wall_seconds, 0) + coalesce(shadow_seconds, 0) as remote_wall_seconds,
        coalesce(shadow_seconds, last_wall_seconds) as last_wall_seconds,
        coalesce(weighted_wall_seconds + shadow_seconds * slot_weight, weighted_wall_seconds)
            as weighted_wall_seconds,
        coalesce(cumulative_suspension_seconds, 0)
        + case when job_status = 7 then coalesce(end_unix - valid_unix(suspension_date), 0) else 0 end
            as cumulative_suspension_seconds,
        case when has_shadow then coalesce(remote_host, last_remote_host) else last_remote_host end
            as last_remote_host,
        case when has_shadow then remote_pool else last_remote_pool end as last_remote_pool
    )
from timed

-- One row per job in a listing of a queue: when it was seen, and the wall time that it had by then.
-- materialized: table
with named as (
    select
        listed_jobs.*,
        listing.daemon_start_date,
        coalesce(left(nullif(global_job_id, ''), longest_identifier()), '#' || job_id(cluster_id, proc_id))
            as job_name,
        coalesce(valid_unix(server_date), listing.written_date) as seen_date,
        born_unix(id_unix(job_name), q_date)::bigint as born_date
    from listed_jobs
    cross join listing
)

select distinct on (ad_hash)
    *,
    -- A shadow lives while its job runs, sends output or is suspended, and for moments after that.
    case
        when valid_unix(shadow_birth_date) is not null
            and (job_status in (2, 6, 7) or (job_status != 1 and remote_host is not null))
            then greatest(
                least(seen_date, case when job_status = 4 then valid_unix(completion_date) end)
                - greatest(shadow_birth_date, born_date),
                0
            )
    end as shadow_seconds,
    coalesce(valid_seconds(remote_wall_seconds), 0) + coalesce(shadow_seconds, 0) as wall_seconds
from named
order by position

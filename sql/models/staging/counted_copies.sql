-- One row per job, naming the copy that counts. A CE job and a batch job may share an id, and an
-- owner can give one job the id of another.
-- materialized: table
-- unique: load_id, ad_hash
with duplicated_ids as materialized (
    select global_job_id from job_copies group by global_job_id having count(*) > 1
),

duplicate_copies as (
    select
        *,
        {
            id: global_job_id,
            born_unix: case when id_unix(global_job_id) is null then born_date end,
            job_id: true_job_id,
            owner: coalesce(owner, min(owner) over (partition by global_job_id))
        } as job
    from job_copies
    semi join duplicated_ids using (global_job_id)
),

copies_with_side as (
    select
        * replace (
            -- An export may lack the routing attributes of a job that is known as a CE job.
            is_incoming or (not is_routed and bool_or(is_incoming) over (partition by job)) as is_incoming
        )
    from duplicate_copies
)

select load_id, ad_hash, is_incoming, ce, true_job_id is not null as has_foreign_cluster
from job_copies
anti join duplicated_ids using (global_job_id)
union all
select load_id, ad_hash, is_incoming, min(ce) over (partition by job, is_incoming), true_job_id is not null
from copies_with_side
qualify row_number() over (
    partition by job, is_incoming
    order by wall_seconds desc, attribute_count desc, record_date desc, ad_hash, load_id
) = 1

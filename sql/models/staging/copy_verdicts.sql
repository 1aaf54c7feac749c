-- One row per copy that is not simply the only one of a batch job: whether it counts, and as what.
-- A CE job and a batch job may share an id, and an owner can give one job the id of another.
-- materialized: table
-- unique: load_id, ad_hash
with duplicated_ids as materialized (
    -- Hashes are quicker to group than ids. Two jobs that share one are still told apart below.
    select hash(global_job_id) as id_hash from job_copies group by id_hash having count(*) > 1
),

owned_copies as (
    -- An erased ad that is loaded again has two owners, until it is erased again.
    select * replace (min(owner) over (partition by ad_hash) as owner)
    from job_copies
    semi join duplicated_ids on id_hash = hash(global_job_id)
),

duplicate_copies as (
    select
        *,
        {
            id: global_job_id,
            born_unix: case when id_unix(global_job_id) is null then born_date end,
            job_id: true_job_id,
            owner: coalesce(
                -- An excerpt may spell the owner in any way, as an archive does that hides the names.
                case
                    when bool_and(is_excerpt) over (partition by global_job_id, owner)
                        then min(owner) filter (not is_excerpt) over (partition by global_job_id, true_job_id)
                end,
                owner,
                min(owner) over (partition by global_job_id)
            )
        } as job
    from owned_copies
),

copies_with_side as (
    select
        * replace (
            -- An export may lack the routing attributes of a job that is known as a CE job.
            is_incoming or (not is_routed and bool_or(is_incoming) over (partition by job)) as is_incoming
        )
    from duplicate_copies
)

select load_id, ad_hash, true as is_counted, is_incoming, ce, true_job_id is not null as has_foreign_cluster
from job_copies
anti join duplicated_ids on id_hash = hash(global_job_id)
where is_incoming or ce is not null or true_job_id is not null
union all
-- A queue can list one copy twice: as a job of the slice, and as the CE job of another.
select distinct
    load_id,
    ad_hash,
    rank() over (
        partition by job, is_incoming
        order by wall_seconds desc, attribute_count desc, record_date desc, ad_hash, load_id
    ) = 1,
    is_incoming,
    min(ce) over (partition by job, is_incoming),
    true_job_id is not null
from copies_with_side

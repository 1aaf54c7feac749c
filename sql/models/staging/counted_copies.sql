-- One row per job, naming the copy that counts. A CE job and a batch job may share an id.
-- materialized: table
-- unique: load_id, ad_hash
with duplicated_ids as materialized (
    select global_job_id from job_copies group by global_job_id having count(*) > 1
),

duplicate_copies as (
    select *, case when id_unix(global_job_id) is null then born_date else 0 end as id_suffix
    from job_copies
    semi join duplicated_ids using (global_job_id)
),

copies_with_side as (
    select
        * replace (
            -- A copy with no routing attribute follows an incoming copy.
            is_incoming or (
                not is_routed
                and bool_or(is_incoming) over (partition by global_job_id, id_suffix, owner)
            ) as is_incoming
        )
    from duplicate_copies
)

select load_id, ad_hash, record_date, is_incoming, ce
from job_copies
anti join duplicated_ids using (global_job_id)
union all
select load_id, ad_hash, record_date, is_incoming, min(ce) over same_job as ce
from copies_with_side
window same_job as (partition by global_job_id, id_suffix, is_incoming)
qualify row_number() over (
    partition by global_job_id, id_suffix, is_incoming
    order by wall_seconds desc, attribute_count desc, record_date desc, ad_hash, load_id
) = 1

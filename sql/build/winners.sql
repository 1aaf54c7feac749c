-- One row per wanted job, naming the copy that counts: the rules on sides and identity.
create or replace table copies as
select
    ads.global_job_id,
    ads.born_date,
    ads.load_id,
    ads.ad_hash,
    ads.owner,
    ads.record_date,
    ads.attribute_count,
    coalesce(valid_seconds(ads.remote_wall_seconds), 0) as wall_seconds,
    ads.routed_from_job_id is not null as is_routed,
    ads.routed_to_job_id is not null or (ce_loads.ce is not null and not is_routed) as is_incoming,
    ce_loads.ce
from related_ads as ads
left join ce_loads using (load_id)
semi join wanted_jobs using (global_job_id);

create or replace table contested as
select global_job_id from copies group by global_job_id having count(*) > 1;

create or replace table winners as
with rivals as (
    select *, case when id_date(global_job_id) is null then born_date else 0 end as id_suffix
    from copies
    semi join contested using (global_job_id)
),

sided as (
    select
        * replace (
            -- A copy with no routing attribute follows an incoming copy.
            is_incoming or (
                not is_routed
                and bool_or(is_incoming) over (partition by global_job_id, id_suffix, owner)
            ) as is_incoming
        )
    from rivals
)

select load_id, ad_hash, record_date, is_incoming, ce
from copies
anti join contested using (global_job_id)
union all
select load_id, ad_hash, record_date, is_incoming, min(ce) over same_job as ce
from sided
window same_job as (partition by global_job_id, id_suffix, is_incoming)
qualify row_number() over (
    partition by global_job_id, id_suffix, is_incoming
    order by wall_seconds desc, attribute_count desc, record_date desc, ad_hash, load_id
) = 1;

drop table copies;

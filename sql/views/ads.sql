-- One row per stored ad of a job, an epoch, a machine or the exit hook.
with all_ads as (
    select 'job' as kind, * from stored.job_ads
    union all
    select 'epoch' as kind, * from stored.epoch_ads
    union all
    select 'machine' as kind, * from stored.machine_ads
    union all
    select 'hook' as kind, * from stored.hook_ads
)

select
    ads.kind,
    case when ads.kind != 'machine' then ads.global_job_id end as global_job_id,
    case when ads.kind = 'machine' then coalesce(ads.name, ads.machine) end as machine,
    make_timestamp(nullif(ads.record_date, 0) * 1000000) as recorded_at,
    loads.source,
    ads.load_id,
    ads.input,
    ads.origin,
    ads.ad_hash,
    ads.ad
from all_ads as ads
join stored.loads using (load_id)
where not loads.is_voided

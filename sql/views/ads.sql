-- One row per stored ad of a job, an epoch, a machine or the exit hook.
select
    ads.kind,
    case when ads.kind != 'machine' then ads.global_job_id end as global_job_id,
    case when ads.kind = 'machine' then coalesce(ads.name, ads.machine) end as machine,
    utc_time(nullif(ads.record_date, 0)) as recorded_at,
    loads.source,
    ads.load_id,
    ads.input,
    ads.origin,
    ads.ad_hash,
    ads.ad
from stored.ads
join stored.loads using (load_id)
where not loads.is_voided

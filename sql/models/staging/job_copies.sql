-- One row per stored copy of a job that this time slice needs.
-- materialized: table
-- unique: load_id, ad_hash
with started_jobs as (
    select distinct global_job_id, routed_from_job_id is not null as was_routed
    from epoch_ads
    where remote_host is not null
)

select
    ads.global_job_id,
    ads.born_date,
    ads.load_id,
    ads.ad_hash,
    ads.owner,
    ads.record_date,
    ads.attribute_count,
    ads.input = 'import' and not is_whole_ad(ads.attribute_count) as is_excerpt,
    coalesce(valid_seconds(ads.remote_wall_seconds), 0) as wall_seconds,
    -- Set only where the id names another cluster or proc than the job has.
    case
        when split_part(ads.global_job_id, '#', 2) != job_id(ads.cluster_id, ads.proc_id)
            then job_id(ads.cluster_id, ads.proc_id)
    end as true_job_id,
    ads.routed_from_job_id is not null as is_routed,
    case
        when ce_loads.ce is not null then ads.routed_to_job_id is not null or not is_routed
        -- An owner can erase the signs of a slot from the final ad, and not from the epochs.
        else ads.routed_to_job_id is not null and not had_a_slot(ads.last_remote_host, ads.slot_cpus)
            and started_jobs.global_job_id is null
    end as is_incoming,
    ce_loads.ce
from related_ads as ads
left join ce_loads using (load_id)
-- Hashes are quicker to join than ids, and the copies of one more job would do no harm.
semi join batch_job_ids on hash(batch_job_ids.global_job_id) = hash(ads.global_job_id)
left join started_jobs
    on started_jobs.global_job_id = ads.global_job_id
    and started_jobs.was_routed = (ads.routed_from_job_id is not null)

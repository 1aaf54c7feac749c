-- One row per doubtful job, with the figures that its witnesses prove in place of its own.
-- materialized: table
-- skipped unless: doubtful_jobs
-- columns: ad_hash ubigint
-- unique: ad_hash
select
    jobs.* replace (
        coalesce(claims.started_unix, jobs.started_unix) as started_unix,
        wall.wall_seconds as wall_seconds,
        cpu.cpu_seconds as cpu_seconds,
        sizes.node_cores as node_cores,
        sizes.nodes as nodes,
        sizes.node_gpus as node_gpus,
        sizes.gpu_ids as gpu_ids,
        sizes.slot_memory_mib as slot_memory_mib,
        coalesce(
            last_epoch.slot, case when is_forced then cut_text(remote_host, longest_identifier()) end,
            case when not has_inherited_slot then jobs.slot end
        ) as slot,
        case
            when last_epoch is not null then last_epoch.pool
            when is_forced then label(remote_pool)
            else jobs.pool
        end as pool,
        coalesce(nullif(last_epoch.machine_attributes, ''), claims.machine_attributes) as machine_attributes,
        concat(
            wall_flag || ' ',
            cpu_flags,
            size_flags,
            jobs.flag_text,
            case when routed_to_job_id is not null and not is_routed_away then 'disputed_ce_job ' end,
            case
                when last_epoch.slot is not null and not is_forced and (
                    (host_of(last_epoch.slot) is distinct from host_of(jobs.slot))
                    or (last_epoch.pool is distinct from jobs.pool)
                ) then 'disputed_host '
            end
        ) as flag_text
    )
from final_ads as jobs
join job_claims as claims using (ad_hash)
join wall_times as wall using (ad_hash)
join slot_sizes as sizes using (ad_hash)
join cpu_times as cpu using (ad_hash)

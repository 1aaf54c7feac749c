-- One row per executed job. A job that is not billable has no runs, and so 0 in all its hours.
-- The list site_values becomes one stored column for each of the site's own.
-- partition: end_day
-- order: ended_at, ad_hash
-- unique: global_job_id, ad_hash
with jobs_with_usage as (
    select
        jobs.*,
        -- Adding up the runs would change the last bits of these two.
        usage.* exclude (ad_hash) replace (
            jobs.cpu_seconds / 3600 as cpu_hours,
            usage.core_hours - usage.useful_core_hours as wasted_core_hours
        )
    from job_facts as jobs
    left join job_usage as usage using (ad_hash)
),

outside_flags as (
    select ad_hash, string_agg(flag, ' ' order by flag) as flag_text from outside_disputes group by ad_hash
)

select
    jobs.global_job_id,
    jobs.schedd,
    jobs.cluster_id,
    jobs.proc_id,
    jobs.owner,
    attributions.accounting_group,
    attributions.project,
    attributions.vo,
    attributions.vo_group,
    attributions.vo_role,
    attributions.fqan,
    attributions.user_dn,
    universe_name(jobs.job_universe) as universe,
    case when jobs.job_status != 4 then 'removed' else 'completed' end as status,
    jobs.outcome,
    jobs.code as exit_code,
    jobs.signal as exit_signal,
    utc_time(jobs.queued_unix) as queued_at,
    utc_time(jobs.started_unix) as started_at,
    utc_time(jobs.end_unix) as ended_at,
    jobs.started_unix - jobs.queued_unix as queue_wait_seconds,
    jobs.wall_seconds,
    jobs.cpu_seconds,
    coalesce(jobs.cores, jobs.node_cores::bigint * jobs.nodes) as cores,
    coalesce(jobs.gpus, jobs.node_gpus::bigint * jobs.nodes) as gpus,
    jobs.nodes,
    -- DuckDB would parse every slot's name, even where the runs have given the host.
    coalesce(jobs.last_host, host_of(case when jobs.last_host is null then jobs.slot end)) as host,
    jobs.site,
    jobs.sites,
    jobs.hepspec_per_core,
    jobs.benchmark_type,
    jobs.benchmark_source,
    case when jobs.runs is null then 0 else columns('_hours$') end,
    jobs.is_billable,
    coalesce(jobs.is_estimated, false) as is_estimated,
    coalesce(jobs.is_offsite, false) as is_offsite,
    coalesce(jobs.runs, 0) as runs,
    jobs.starts,
    coalesce(jobs.hold_count, hold_counts.holds, 0) as holds,
    hold_counts.by_reason as holds_by_reason,
    jobs.latest_hold_code as hold_code,
    jobs.requested_memory_mib as request_memory_mib,
    jobs.slot_memory_mib as provisioned_memory_mib,
    jobs.used_memory_mib,
    jobs.requested_disk_mib as request_disk_mib,
    jobs.slot_disk_mib as provisioned_disk_mib,
    jobs.used_disk_mib,
    jobs.container as container_image,
    jobs.dag_cluster_id,
    jobs.dag_node_name as dag_node,
    ce_links.ce,
    ce_links.ce_job_id,
    case when ce_links.contradiction is null then jobs.routed_from_job_id end as routed_from_job_id,
    case when ce_links.contradiction is null and jobs.flag_text not like '%routing%' then jobs.route_name end
        as route_name,
    case
        when jobs.flag_text = '' and ce_links.is_ambiguous is not true and outside_flags.ad_hash is null
            then []
        else string_split(
            trim(concat(
                jobs.flag_text,
                case when ce_links.is_ambiguous then 'ambiguous_ce ' end,
                outside_flags.flag_text
            )),
            ' '
        )
    end as flags,
    jobs.ad_hash,
    jobs.accounting_user,
    jobs.suspended_seconds,
    jobs.fixed_identity is not null as is_erased,
    jobs.fixed_conditions,
    jobs.used_gpus / nullif(jobs.node_gpus, 0) as gpu_efficiency,
    case
        when ce_links.ce_job_id is not null
            then jobs.started_unix - least(ce_links.arrived_unix, jobs.queued_unix)
    end as wait_from_ce_seconds,
    attributions.is_from_portal,
    jobs.end_day,
    site_lists.site_values
from jobs_with_usage as jobs
left join job_credentials using (ad_hash)
left join attributions using (credential_id)
left join ce_links using (ad_hash)
left join hold_counts using (holds_text)
left join outside_flags using (ad_hash)
left join site_lists using (ad_hash)

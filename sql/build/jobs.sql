-- One row per executed job. A job that is not billable has no runs, and so 0 in all its hours.
with hold_counts as (
    select
        holds_text,
        map_from_entries(list({k: reason, v: times} order by reason)) as by_reason,
        sum(times)::integer as holds
    from (
        select holds_text, split_part(item, ' ', 1) as reason, max(split_part(item, ' ', 3)::integer) as times
        from (
            select holds_text, unnest(regexp_extract_all(holds_text, '\w+ = \d{1,6}\b')) as item
            from (select distinct holds_text from job_facts)
        )
        group by holds_text, reason
    )
    group by holds_text
),

totalled as (
    select
        jobs.*,
        last.host as last_host,
        last.site,
        last.sites,
        coalesce(last.run_number, 0) as runs,
        coalesce(last.is_estimated, false) as is_estimated,
        coalesce(several.is_offsite, last.is_offsite, false) as is_offsite,
        coalesce(several.hepspec_per_core, last.hepspec_per_core) as hepspec_per_core,
        coalesce(several.score_type, last.score_type) as benchmark_type,
        coalesce(several.benchmark_source, last.benchmark_source) as benchmark_source,
        coalesce(several.core_hours, last.core_hours, 0) as all_core_hours,
        coalesce(several.gpu_hours, last.gpu_hours, 0) as gpu_hours,
        coalesce(several.unscaled_core_hours, last.unscaled_core_hours, 0) as unscaled_core_hours,
        case
            when last.ad_hash is null then 0
            when several.ad_hash is null then last.hepspec_hours
            else several.hepspec_hours
        end as hepspec_hours,
        coalesce(several.useful_core_hours, last.useful_core_hours, 0) as useful_core_hours
    from job_facts as jobs
    left join (select * from scored_runs where is_last) as last using (ad_hash)
    left join run_totals as several using (ad_hash)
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
    jobs.universe,
    jobs.status,
    jobs.outcome,
    jobs.code as exit_code,
    jobs.signal as exit_signal,
    utc_time(jobs.queued_date) as queued_at,
    utc_time(jobs.started_date) as started_at,
    utc_time(jobs.end_date) as ended_at,
    jobs.started_date - jobs.queued_date as queue_wait_seconds,
    jobs.wall_seconds,
    jobs.cpu_seconds,
    jobs.node_cores::bigint * jobs.nodes as cores,
    jobs.node_gpus::bigint * jobs.nodes as gpus,
    jobs.nodes,
    coalesce(jobs.last_host, host_of(jobs.slot)) as host,
    jobs.site,
    jobs.sites,
    jobs.hepspec_per_core,
    jobs.benchmark_type,
    jobs.benchmark_source,
    jobs.all_core_hours as core_hours,
    case when jobs.runs > 0 then jobs.cpu_seconds / 3600 else 0 end as cpu_hours,
    jobs.gpu_hours,
    jobs.hepspec_hours,
    jobs.unscaled_core_hours,
    jobs.useful_core_hours,
    jobs.all_core_hours - jobs.useful_core_hours as wasted_core_hours,
    jobs.is_billable,
    jobs.is_estimated,
    jobs.is_offsite,
    jobs.runs,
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
    jobs.routed_from_job_id,
    jobs.route_name,
    case
        when jobs.flag_text = '' and ce_links.is_ambiguous is not true then []
        else string_split(
            trim(concat(jobs.flag_text, case when ce_links.is_ambiguous then 'ambiguous_ce' end)), ' '
        )
    end as flags,
    jobs.ad_hash
from totalled as jobs
join job_credentials using (ad_hash)
join attributions using (credential_id)
left join ce_links using (ad_hash)
left join hold_counts using (holds_text)

-- One row per run: its site, score, hardware and size by its job's records, weighed against its
-- machine's own ads. The startd writes those, the collector's clock times them, and no owner can.
-- unique: ad_hash, run_number
with claims as (
    select
        runs.* exclude (attributes, attributes_id, final_attributes, final_attributes_id),
        glidein_sites.last_site as claimed_site,
        glidein_sites.sites,
        from_job.scores,
        from_job.scores[1] as claimed,
        machine,
        machine.first_date <= runs.start_unix and machine.last_date >= runs.end_unix as was_machine_heard,
        runs.final_attributes is not null as has_other_final_ad,
        final_score.scores[1] as final_claimed,
        final_site.last_site as final_site,
        hardware,
        assigned.gpu_model as assigned_gpu_model
    from runs
    left join assigned_models as assigned
        on assigned.ad_hash = runs.ad_hash and assigned.run_number = runs.run_number
    left join glidein_sites on glidein_sites.attributes_id = runs.attributes_id
    left join ad_scores as from_job on from_job.attributes_id = runs.attributes_id
    left join glidein_sites as final_site on final_site.attributes_id = runs.final_attributes_id
    left join ad_scores as final_score on final_score.attributes_id = runs.final_attributes_id
    left join ad_hardware as hardware on hardware.attributes_id = runs.attributes_id
    left join machine_scores as machine
        on machine.host = runs.host and runs.end_unix >= machine.from_unix
        and runs.end_unix < machine.until_unix
),

weighings as (
    select
        claims.*,
        -- A host that was benchmarked again since its last ad shows the job's score in its next.
        claimed is not null
        and machine.host is not null
        and not is_same_score(claimed.score, machine.score)
        and not (end_unix > machine.last_date and is_same_score(claimed.score, machine.next_score))
        and not is_pilot as is_score_odd,
        case
            when is_score_odd and claimed.origin != machine.origin
                then list_filter(scores, lambda other: is_same_score(other.score, machine.score))[1]
        end as agreed,
        -- A job that copied only an attribute which its machine ranks lower contradicts nothing.
        is_score_odd and was_machine_heard and claimed.is_of_host and coalesce(
            claimed.priority <= machine_attribute.priority, claimed.spelling = 1
        ) as is_score_ruled_out,
        -- A host that has left the pool may since serve another.
        machine.first_date - host_absence_seconds() <= end_unix
        and machine.last_date + host_absence_seconds() >= start_unix as was_in_service,
        was_in_service and claimed_site is not null and not machine.has_glideins and not is_pilot
            as is_site_ruled_out,
        -- Pools go by several names, so this proves nothing.
        was_in_service and pool is not null
        and not contains(machine.collectors, lower(regexp_extract(pool, '^<?([^.:]*)', 1))) as is_pool_odd,
        was_machine_heard and not is_pilot and not machine.has_glideins as can_machine_tell,
        can_machine_tell and hardware.named_cpu != machine.cpu_model as is_cpu_ruled_out,
        -- On a host with one slot for each card, the machine's model is that of any one of them.
        can_machine_tell and hardware.gpu_model != machine.gpu_model
        and (hardware.gpu_model is distinct from assigned_gpu_model) as is_gpu_ruled_out,
        can_machine_tell and starts_with(gpu_ids, 'MIG-') and assigned_gpu_model is null
        and not contains(machine.gpu_model, 'MIG') as is_slice_ruled_out,
        -- No slot is larger than its machine. An epoch may be of a startd that was not heard.
        can_machine_tell and rests_on_final_ad and (
            node_cores > machine.size.cores or node_gpus > machine.size.gpus
            or node_memory_mib > machine.size.memory_mib
        ) as is_size_ruled_out
    from claims
    left join score_attributes as machine_attribute
        on concat_ws('.', machine_attribute.attribute, machine_attribute.nested_key) = machine.origin
)

select
    weighings.* exclude (
        claimed_site, scores, claimed, was_machine_heard, has_other_final_ad, final_claimed, final_site,
        is_score_odd, agreed, is_score_ruled_out, is_site_ruled_out, is_pool_odd, hardware, can_machine_tell,
        is_cpu_ruled_out, is_gpu_ruled_out, is_slice_ruled_out, is_size_ruled_out, was_in_service
    ) replace (
        case when is_size_ruled_out then least(node_cores, nullif(machine.size.cores, 0)) else node_cores end
            as node_cores,
        case when is_size_ruled_out then least(node_gpus, machine.size.gpus) else node_gpus end as node_gpus,
        case
            when is_size_ruled_out and node_memory_mib > machine.size.memory_mib then machine.size.memory_mib
            else node_memory_mib
        end as node_memory_mib
    ),
    coalesce(
        case when is_cpu_ruled_out is not true then hardware.named_cpu end, machine.cpu_model,
        hardware.stock_cpu
    ) as cpu_model,
    coalesce(case when is_gpu_ruled_out is not true then hardware.gpu_model end, machine.gpu_model)
        as advertised_gpu_model,
    starts_with(gpu_ids, 'MIG-') and is_slice_ruled_out is not true as is_gpu_slice,
    case
        when is_size_ruled_out then [
            'CpusProvisioned, GPUsProvisioned and MemoryProvisioned',
            concat_ws(', ', node_cores, node_gpus, stated(node_memory_mib)),
            host || ' has ' || concat_ws(
                ', ', stated(machine.size.cores), stated(machine.size.gpus), stated(machine.size.memory_mib)
            ),
            'no more than the machine has'
        ]
        when is_gpu_ruled_out and node_gpus > 0
            then [
                'GPUs_DeviceName', hardware.gpu_model, host || ' has ' || machine.gpu_model, 'as that model'
            ]
        when is_slice_ruled_out
            then ['AssignedGPUs', label(gpu_ids), host || ' has only whole cards', 'as ' || machine.gpu_model]
        when is_cpu_ruled_out
            then [
                cpu_model_attribute, hardware.named_cpu, host || ' has ' || machine.cpu_model, 'as that model'
            ]
    end as hardware_dispute,
    coalesce(case when is_site_ruled_out is not true then claimed_site end, pool) as site,
    case
        when site is not null then not list_contains(settings.local_sites, lower(site))
        else is_pilot
    end as is_offsite,
    case when agreed is not null then agreed when is_score_ruled_out is not true then claimed end as from_job,
    case
        when agreed is not null or is_score_ruled_out then {
            origin: claimed.origin,
            score: claimed.score,
            evidence: host || ' advertises '
            || coalesce(machine.origin || ' = ' || stated(machine.score), 'no score')
        }
        when has_other_final_ad and (final_claimed.score is distinct from claimed.score) then {
            origin: coalesce(final_claimed.origin, claimed.origin),
            score: final_claimed.score,
            evidence: 'In its last epoch the score is ' || stated(claimed.score)
        }
    end as score_dispute,
    case
        -- Where no glidein ran, OSG's access points write the machine's domain, or their own name in it.
        when is_site_ruled_out and not ends_with(host, lower(claimed_site))
            and not ends_with(lower(claimed_site), nullif(regexp_extract(host, '\..*'), '')) is true
            and not list_contains(settings.local_sites, lower(claimed_site)) then {
            attribute: 'GLIDEIN_Site',
            site: claimed_site,
            evidence: host || ' advertises no glidein site'
        }
        when has_other_final_ad and (final_site is distinct from claimed_site) then {
            attribute: 'GLIDEIN_Site',
            site: final_site,
            evidence: 'Its last epoch has ' || coalesce(claimed_site, 'none')
        }
        when is_pool_odd and is_offsite then {
            attribute: 'LastRemotePool',
            site: pool,
            evidence: host || ' reports to ' || machine.collectors
        }
    end as site_dispute
from weighings
cross join settings

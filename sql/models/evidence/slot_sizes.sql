-- One row per job, with the cores, GPUs and nodes of its last run that its records prove.
-- unique: ad_hash
with claims as (
    select
        *,
        cores_per_node(cpus_provisioned, slot_cpus, matched_cpus, request_cpus, original_cpus)
            as claimed_cores,
        gpus_per_node(gpus_provisioned, assigned_gpus, request_gpus) as claimed_gpus,
        node_count(job_universe, all_remote_hosts, max_hosts) as claimed_nodes,
        positive_count(slot_cpus) as copied_cores,
        positive_count(request_cpus) as requested_cores,
        listed_count(assigned_gpus) as assigned_gpu_count,
        positive_count(listed_count(all_remote_hosts)) as listed_nodes
    from wall_times
)

select
    *,
    coalesce(
        last_epoch.node_cores,
        case
            when copied_cores in (requested_cores, slot_weight) then copied_cores
            when claimed_cores < requested_cores and copied_cores >= requested_cores then copied_cores
        end,
        claimed_cores
    ) as known_node_cores,
    coalesce(
        last_epoch.node_gpus,
        case when assigned_gpu_count = request_gpus then assigned_gpu_count end,
        claimed_gpus
    ) as node_gpus,
    coalesce(
        last_epoch.nodes, case when listed_nodes = max_hosts then listed_nodes end, claimed_nodes
    ) as nodes
from claims

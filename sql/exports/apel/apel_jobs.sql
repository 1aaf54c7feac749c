-- One row per job record of the day.
with usage as (
    select
        ad_hash,
        sum(exact(wall_seconds)) as all_wall_seconds,
        sum(exact(coalesce(cpu_seconds, 0))) as all_cpu_seconds,
        sum(exact(wall_seconds * cores * hepspec_per_core)) as hepspec_seconds
    from apel_runs
    where verdict = 'published'
    group by ad_hash
)

select
    (select site from stored.apel_settings) as "Site",
    apel_text(submit_host) as "SubmitHost",
    apel_text(schedd) as "MachineName",
    shortened(apel_text(route_name), 100) as "Queue",
    apel_text(global_job_id) as "LocalJobId",
    apel_text(owner) as "LocalUserId",
    apel_text(user_dn) as "GlobalUserName",
    apel_text(fqan) as "FQAN",
    apel_text(vo) as "VO",
    apel_text(vo_group) as "VOGroup",
    apel_text(vo_role) as "VORole",
    all_wall_seconds::bigint as "WallDuration",
    all_cpu_seconds::bigint as "CpuDuration",
    cores as "Processors",
    nodes as "NodeCount",
    unix_seconds(ended_at) as "EndTime",
    least(coalesce(unix_seconds(started_at), "EndTime" - "WallDuration"), "EndTime") as "StartTime",
    infrastructure as "InfrastructureType",
    -- An optional field is not worth the record: leave out what the server cannot hold.
    try_cast(used_memory_mib * 1024 as integer) as "MemoryReal",
    benchmark_type as "ServiceLevelType",
    -- A record has one core count and one score: the score that gives the work of all runs.
    case
        when all_wall_seconds > 0 then hepspec_seconds::double / all_wall_seconds::double / cores
        else hepspec_per_core
    end::decimal(38, 3) as "ServiceLevel",
    1 as job_count,
    "WallDuration" * "ServiceLevel"::double * cores / 3600 as hepspec_hours,
    apel_text(vo) as vo_name
from apel_runs
join usage using (ad_hash)
where verdict = 'published' and counts_the_job

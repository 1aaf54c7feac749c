-- One row per normalised summary of the month. The portal multiplies by Processors; we must not.
with ascii_usage as (
    select * replace (
        apel_text(user_dn) as user_dn,
        apel_text(vo) as vo,
        apel_text(vo_group) as vo_group,
        apel_text(vo_role) as vo_role,
        apel_text(submit_host) as submit_host
    )
    from apel_month_usage
)

select
    (select site from stored.apel_settings) as "Site",
    month(min(first_ended_at)) as "Month",
    year(min(first_ended_at)) as "Year",
    min(user_dn) as "GlobalUserName",
    min(vo) as "VO",
    min(vo_group) as "VOGroup",
    min(vo_role) as "VORole",
    min(submit_host) as "SubmitHost",
    infrastructure as "Infrastructure",
    benchmark_type as "ServiceLevelType",
    nodes as "NodeCount",
    cores as "Processors",
    unix_seconds(min(first_ended_at)) as "EarliestEndTime",
    unix_seconds(max(last_ended_at)) as "LatestEndTime",
    sum(wall_seconds)::hugeint as "WallDuration",
    sum(cpu_seconds)::hugeint as "CpuDuration",
    sum(normalised_wall_seconds)::hugeint as "NormalisedWallDuration",
    sum(normalised_cpu_seconds)::hugeint as "NormalisedCpuDuration",
    sum(jobs)::bigint as "NumberOfJobs",
    "NumberOfJobs" as job_count,
    "NormalisedWallDuration"::double * cores / 3600 as hepspec_hours,
    min(vo) as vo_name
from ascii_usage
-- The server's keys ignore case, so there one spelling would overwrite the other.
group by
    lower(user_dn), lower(vo), lower(vo_group), lower(vo_role), lower(submit_host),
    infrastructure, benchmark_type, nodes, cores

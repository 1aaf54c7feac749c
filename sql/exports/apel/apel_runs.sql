-- One row per run of the day's jobs, or per job without runs: is it published, and if not, why?
-- materialized: table
with verdicts as (
    select
        jobs.ad_hash,
        jobs.global_job_id,
        jobs.schedd,
        jobs.owner,
        jobs.route_name,
        case when settings.include_user_dns then jobs.user_dn end as user_dn,
        jobs.fqan,
        jobs.vo,
        jobs.vo_group,
        jobs.vo_role,
        jobs.nodes,
        jobs.started_at,
        jobs.ended_at,
        jobs.used_memory_mib,
        jobs.wall_seconds as job_wall_seconds,
        list_contains(jobs.flags, 'cores_assumed') as has_assumed_cores,
        case when jobs.routed_from_job_id is null then 'local' else 'grid' end as infrastructure,
        submit_hosts.submit_host as configured_submit_host,
        coalesce(runs.run_number, 0) as run_number,
        runs.host,
        runs.wall_seconds,
        runs.cpu_seconds,
        runs.cores,
        runs.hepspec_per_core,
        runs.benchmark_type,
        runs.benchmark_source,
        runs.core_hours,
        runs.hepspec_hours,
        runs.is_estimated,
        case
            when jobs.routed_from_job_id is null and not settings.include_local then 'local'
            when not jobs.is_billable then 'not_billable'
            when jobs.is_offsite then 'offsite'
            when jobs.wall_seconds is null then 'no_wall_time'
            when runs.hepspec_per_core is not null
                and (runs.benchmark_source != 'default' or settings.include_default_scores)
                then 'published'
            when coalesce(runs.wall_seconds, 0) = 0 then 'never_ran'
            when runs.hepspec_per_core is null then 'unscored'
            else 'default_score'
        end as verdict
    from (select * from jobs where is_in_period(ended_at)) as jobs
    left join (select * from job_runs where is_in_period(job_ended_at)) as runs using (ad_hash)
    left join submit_hosts using (ce)
    cross join apel_settings as settings
)

select
    * exclude (job_wall_seconds),
    -- The job's own schedd is known without the CE's ad, so the key stays when that ad arrives.
    case
        when infrastructure = 'local' then schedd
        else coalesce(
            configured_submit_host, split_part(schedd, '@', -1) || ':9619/' || schedd || '-condor'
        )
    end as submit_host,
    -- A job counts once: with the last of its runs.
    run_number = max(run_number) over (partition by ad_hash, verdict) as counts_the_job
from verdicts
-- An empty run of a job that did run loses nothing.
where not (verdict = 'never_ran' and job_wall_seconds > 0)

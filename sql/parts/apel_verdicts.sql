-- One row per run, or per job without runs: is it for APEL, and if not, why?
with last_choices as (
    select month, arg_max(columns('^include_'), publication)
    from stored.publications
    where (select follows_publications from stored.apel_settings)
    group by month
),

sided_jobs as (
    select
        jobs.*,
        case
            when routed_from_job_id is not null then submit_hosts.submit_host
            else (
                select arg_min(rules.submit_host, rules.position)
                from stored.grid_job_rules as rules
                where
                    coalesce(jobs.accounting_group, '') glob rules.accounting_group
                    and coalesce(jobs.owner, '') glob rules.owner
                    and jobs.schedd glob rules.schedd
            )
        end as configured_submit_host,
        published_submit_host
    from (
        select * replace (utc_month(month, ended_at) as month) from stored.jobs
    ) as jobs
    left join stored.submit_hosts using (ce)
    left join published_submit_hosts using (month, global_job_id)
),

verdicts as (
    select
        month,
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
        case
            when coalesce(routed_from_job_id, configured_submit_host) is not null then 'grid' else 'local'
        end as infrastructure,
        -- Settled work keeps its SubmitHost, and so does work whose CE has none any more.
        coalesce(
            case when list_contains(settings.settled_months, month) then published_submit_host end,
            configured_submit_host,
            published_submit_host
        ) as known_submit_host,
        split_part(jobs.schedd, '@', -1) || ':9619/' || jobs.schedd || '-condor' as assumed_submit_host,
        infrastructure = 'grid'
        and configured_submit_host is null
        and coalesce(known_submit_host = assumed_submit_host, true) as has_assumed_submit_host,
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
            when infrastructure = 'local'
                and not (settings.include_local or last_choices.include_local is true)
                then 'local'
            when not jobs.is_billable then 'not_billable'
            when jobs.is_offsite then 'offsite'
            when jobs.wall_seconds is null then 'no_wall_time'
            when
                runs.hepspec_per_core is not null
                and (
                    runs.benchmark_source != 'default'
                    or settings.include_default_scores
                    or last_choices.include_default_scores
                )
                then 'published'
            when coalesce(runs.wall_seconds, 0) = 0 then 'never_ran'
            when runs.hepspec_per_core is null then 'unscored'
            else 'default_score'
        end as verdict
    from sided_jobs as jobs
    left join (
        select * replace (utc_month(month, job_ended_at) as month) from stored.job_runs
    ) as runs using (month, ad_hash)
    left join last_choices using (month)
    cross join stored.apel_settings as settings
)

select
    * exclude (job_wall_seconds, known_submit_host, assumed_submit_host),
    -- The job's own schedd is known without the CE's ad, so the key stays when that ad arrives.
    case
        when infrastructure = 'local' then schedd else coalesce(known_submit_host, assumed_submit_host)
    end as submit_host,
    -- A job counts once: with the last of its runs.
    run_number = max(run_number) over (partition by month, ad_hash, verdict) as counts_the_job
from verdicts
-- An empty run of a job that did run loses nothing.
where not (verdict = 'never_ran' and job_wall_seconds > 0)

-- One row per verdict on the day's runs, and per assumption behind those that are published.
with reasons as (
    select
        ad_hash,
        core_hours,
        hepspec_hours,
        case
            when verdict in ('unscored', 'default_score')
                then coalesce(host, 'the unknown host of ' || global_job_id)
        end as host,
        case
            when verdict = 'held_elsewhere' then (
                select min(month) from jobs_held_elsewhere as held
                where held.global_job_id = apel_runs.global_job_id
            )
        end as other_month,
        global_job_id,
        unnest(case
            when verdict != 'published' then [verdict]
            else [
                verdict,
                case when benchmark_source = 'default' then 'assumed_score' end,
                case when is_estimated then 'assumed_host' end,
                case when has_assumed_cores then 'assumed_cores' end,
                case when cpu_seconds is null then 'assumed_cpu_time' end,
                case when vo is null then 'assumed_no_' || infrastructure || '_vo' end,
                case when has_assumed_submit_host then 'assumed_submit_host' end
            ]
        end) as reason
    from apel_runs
)

select
    reason,
    count(distinct ad_hash) as jobs,
    coalesce(sum(core_hours), 0) as core_hours,
    coalesce(sum(hepspec_hours), 0) as hepspec_hours,
    coalesce(min(host), min(other_month), min(global_job_id)) as example
from reasons
where reason is not null
group by reason

-- One row per job and claim that its CE's ad, its machine's ads or the member table contradict, in words.
-- materialized: table
select
    ad_hash,
    'disputed_routing' as flag,
    ['RoutedFromJobId', routed_from_job_id, contradiction, 'as local work'] as words,
    null::double as core_hours_at_stake
from ce_links
where contradiction is not null
union all
select
    ad_hash,
    'disputed_score' as flag,
    [
        arg_max(score_dispute.origin, run_number),
        stated(arg_max(score_dispute.score, run_number)),
        arg_max(score_dispute.evidence, run_number),
        coalesce('at ' || stated(arg_max_null(hepspec_per_core, run_number)) || ' a core', 'without a score')
    ] as words,
    sum(core_hours order by run_number) as core_hours_at_stake
from measured_runs
where score_dispute is not null
group by ad_hash
union all
select
    ad_hash,
    'disputed_site' as flag,
    [
        arg_max(site_dispute.attribute, run_number),
        stated_text(arg_max(site_dispute.site, run_number)),
        arg_max(site_dispute.evidence, run_number),
        case when arg_max(is_offsite, run_number) then 'as work at another site' else 'as work on site' end
    ] as words,
    sum(core_hours order by run_number) as core_hours_at_stake
from measured_runs
where site_dispute is not null
group by ad_hash
union all
select
    ad_hash,
    'disputed_hardware' as flag,
    arg_max(hardware_dispute, run_number) as words,
    sum(core_hours order by run_number) as core_hours_at_stake
from measured_runs
where hardware_dispute is not null
group by ad_hash
union all
select
    ad_hash,
    'disputed_project' as flag,
    [
        'ProjectName',
        refused_project,
        refusal,
        'to ' || coalesce(project, 'no project')
    ] as words,
    null::double as core_hours_at_stake
from job_credentials
join (select * from attributions where refused_project is not null) using (credential_id)

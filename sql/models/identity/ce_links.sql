-- One row per routed job: its CE, and what its incoming ad may lend it, or why that ad is not its own.
-- materialized: table
-- skipped unless: routed_job_ids
-- columns: ad_hash ubigint, routed_from_job_id text, contradiction text, ce text, is_ambiguous boolean, ce_job_id text, arrived_unix bigint, group_name text, project_name text, proxy struct(fqan text,vo text,subject text), token struct(issuer text,subject text,groups text), secure_token struct(issuer text,subject text,groups text)
-- unique: ad_hash
with routed_jobs as materialized (
    select
        ad_hash,
        routed_from_job_id,
        queued_unix,
        started_unix,
        end_unix,
        (wall_seconds != 0 or cpu_seconds != 0 or slot is not null or has_epochs) is true as has_run,
        owner,
        fixed_ce_job_id,
        job_id(cluster_id, proc_id) as own_job_id,
        lower(schedd) as schedd,
        coalesce(routed_by, '') as routed_by,
        -- Jobs between the same two retirements of a CE have the same choices.
        coalesce(list_min(list_filter(retirements, lambda day: day >= queued_unix)), 1e12::bigint)
            as next_retirement_unix
    from final_ads, (select list(retired_unix) as retirements from ce_routes)
    where routed_from_job_id is not null
),

route_choices as (
    select
        routes.*,
        ce_routes.ce,
        case when router = routed_by then 1 when router is null then 2 else 3 end as rank,
        -- A CE that was replaced keeps the jobs of its time.
        case
            when retired_unix >= next_retirement_unix then retired_unix
            when retired_unix is null then 2e12
            else 3e12
        end as succession,
        count(*) over same_route as choices
    from (select distinct schedd, routed_by, next_retirement_unix from routed_jobs) as routes
    join ce_routes using (schedd)
    window same_route as (partition by routes.schedd, routed_by, next_retirement_unix)
    qualify rank() over (same_route order by rank, succession) = 1
),

route_ces as (
    select
        schedd,
        routed_by,
        next_retirement_unix,
        count(*) > 1 or (min(rank) = 3 and min(choices) > 1) as is_ce_ambiguous,
        -- Another router's jobs never passed through the CE.
        case when not is_ce_ambiguous and (min(rank) < 3 or routed_by = '') then min(ce) end as ce
    from route_choices
    group by schedd, routed_by, next_retirement_unix
),

jobs_with_ce as (
    select routed_jobs.*, ce, is_ce_ambiguous is true as is_ce_ambiguous
    from routed_jobs
    left join route_ces using (schedd, routed_by, next_retirement_unix)
),

matches as materialized (
    select
        routed.ad_hash,
        incoming.global_job_id as ce_job_id,
        incoming.queued_unix as arrived_unix,
        incoming.group_name,
        incoming.project as project_name,
        incoming.proxy,
        incoming.token,
        incoming.secure_token,
        -- A route may change the owner. The CE's ad then names the job, unless that name was not pushed
        -- yet, or a later attempt has overwritten it. It still mirrors the first attempt's start.
        case
            when incoming.owner_name != routed.owner and routed.has_run
                and (incoming.routed_to_job_id is distinct from routed.own_job_id)
                and (
                    routed.started_unix = incoming.job_start_date
                    and (incoming.routed_to_job_id is null or routed.end_unix <= incoming.current_start_date)
                ) is not true
                and (incoming.global_job_id is distinct from routed.fixed_ce_job_id)
                then concat(
                    'That job of ', routed.ce, ' belongs to ', incoming.owner_name,
                    ' and was routed to ', stated_text(incoming.routed_to_job_id)
                )
        end as contradiction
    from jobs_with_ce as routed
    join (select * from incoming_ads where not is_in_slice) as incoming
        on incoming.ce = routed.ce
        and job_id(incoming.cluster_id, incoming.proc_id) = routed.routed_from_job_id
        and was_queued_during(incoming.queued_unix, incoming.record_date, routed.queued_unix)
),

verdicts as (
    select
        ad_hash,
        count(*) filter (contradiction is null) as own_matches,
        min(contradiction) as contradiction
    from matches
    group by ad_hash
)

select
    routed.ad_hash,
    routed.routed_from_job_id,
    case when own_matches = 0 then verdicts.contradiction end as contradiction,
    case when coalesce(own_matches, 1) > 0 then routed.ce end as ce,
    routed.is_ce_ambiguous or coalesce(own_matches, 0) > 1 as is_ambiguous,
    own_match.* exclude (ad_hash, contradiction)
from jobs_with_ce as routed
left join verdicts on verdicts.ad_hash = routed.ad_hash
left join (select * from matches where contradiction is null) as own_match
    on own_match.ad_hash = routed.ad_hash and own_matches = 1

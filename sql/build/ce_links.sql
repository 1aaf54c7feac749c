-- One row per routed job: its CE, and what its incoming ad may lend it.
create or replace table ce_links as
with route_choices as (
    select
        routes.schedd,
        routes.routed_by,
        ce_routes.ce,
        case
            when ce_routes.router = routes.routed_by then 1
            when ce_routes.router is null then 2
            else 3
        end as rank,
        count(*) over (partition by routes.schedd, routes.routed_by) as choices
    from (
        select distinct schedd, routed_by from job_facts where routed_from_job_id is not null
    ) as routes
    join ce_routes on ce_routes.schedd = lower(routes.schedd)
    qualify rank = min(rank) over (partition by routes.schedd, routes.routed_by)
),

route_ces as (
    select
        schedd,
        routed_by,
        case
            when count(distinct ce) = 1 and (min(rank) < 3 or min(choices) = 1) then min(ce)
        end as ce
    from route_choices
    group by schedd, routed_by
),

routed as (
    select
        jobs.ad_hash,
        jobs.routed_from_job_id,
        jobs.queued_date,
        route_ces.ce,
        route_ces.schedd is not null and route_ces.ce is null as is_ce_ambiguous
    from job_facts as jobs
    left join route_ces
        on route_ces.schedd = jobs.schedd
        and route_ces.routed_by is not distinct from jobs.routed_by
    where jobs.routed_from_job_id is not null
),

matches as materialized (
    select
        routed.ad_hash,
        incoming.global_job_id as ce_job_id,
        incoming.group_name,
        incoming.project_name,
        incoming.proxy_subject,
        incoming.proxy_fqan,
        incoming.proxy_vo,
        incoming.issuer,
        incoming.subject,
        incoming.groups
    from routed
    join incoming_ads('ce_ads') as incoming
        on incoming.ce = routed.ce
        and job_id(incoming.cluster_id, incoming.proc_id) = routed.routed_from_job_id
        and life_holds(incoming.queued_date, incoming.record_date, routed.queued_date)
),

ambiguous as (
    select ad_hash from matches group by ad_hash having count(*) > 1
)

select
    routed.ad_hash,
    routed.ce,
    routed.is_ce_ambiguous or ambiguous.ad_hash is not null as is_ambiguous,
    only_match.* exclude (ad_hash)
from routed
left join ambiguous on ambiguous.ad_hash = routed.ad_hash
left join (select * from matches anti join ambiguous using (ad_hash)) as only_match
    on only_match.ad_hash = routed.ad_hash;

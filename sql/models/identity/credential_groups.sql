-- One row per set of credentials, with the jobs that have it. A routed job borrows what it lacks.
-- materialized: table
-- unique: credential_id
with credentials as (
    select
        jobs.ad_hash,
        jobs.schedd,
        jobs.owner,
        jobs.fixed_identity,
        case
            when len(list_filter(portal_users, lambda pattern: lower(jobs.owner) glob pattern)) > 0
                then jobs.accounting_user
        end as portal_user,
        -- Only membership depends on these.
        case when (select count(*) > 0 from members) then jobs.end_day end as end_day,
        case
            when (select count(*) > 0 from members) then book_day_of_unix(jobs.queued_unix)
        end as queued_day,
        case when (select count(*) > 0 from members) then jobs.user_domain end as user_domain,
        coalesce(jobs.group_name, ce.group_name) as accounting_group,
        coalesce(jobs.project_name, ce.project_name) as project_name,
        coalesce(jobs.proxy.fqan, ce.proxy.fqan) as proxy_fqan,
        coalesce(jobs.proxy.vo, ce.proxy.vo) as proxy_vo,
        coalesce(jobs.proxy.subject, ce.proxy.subject) as proxy_subject,
        unnest(
            case
                when ce.contradiction is not null then jobs.secure_token
                else coalesce(ce.secure_token, jobs.token, ce.token)
            end
        )
    from final_ads as jobs
    cross join settings
    left join ce_links as ce using (ad_hash)
)

select * exclude (ad_hash), list(ad_hash) as ad_hashes, row_number() over () as credential_id
from credentials
group by all

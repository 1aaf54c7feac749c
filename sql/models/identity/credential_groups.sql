-- One row per set of credentials, with the jobs that have it. A routed job borrows what it lacks.
-- materialized: table
-- unique: credential_id
with credentials as (
    select
        jobs.ad_hash,
        jobs.schedd,
        jobs.owner,
        coalesce(jobs.group_name, ce.group_name) as accounting_group,
        coalesce(jobs.project_name, ce.project_name) as project_name,
        coalesce(jobs.proxy_fqan, ce.proxy_fqan) as proxy_fqan,
        coalesce(jobs.proxy_vo, ce.proxy_vo) as proxy_vo,
        coalesce(jobs.groups, ce.groups) as groups,
        coalesce(jobs.issuer, ce.issuer) as issuer,
        coalesce(jobs.subject, ce.subject) as subject,
        coalesce(jobs.proxy_subject, ce.proxy_subject) as proxy_subject
    from job_facts as jobs
    left join ce_links as ce using (ad_hash)
)

select * exclude (ad_hash), list(ad_hash) as ad_hashes, row_number() over () as credential_id
from credentials
group by all

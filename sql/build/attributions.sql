-- Whose job it is. Jobs with the same credentials share one row of `attributions`.
create or replace view credentials as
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
left join ce_links as ce using (ad_hash);

create or replace table credential_groups as
select * exclude (ad_hash), list(ad_hash) as ad_hashes, row_number() over () as credential_id
from credentials
group by all;

create or replace table attributions as
with map_keys as (
    select owner as key from credential_groups
    union
    select issuer || ',' || subject from credential_groups
),

mapped as (
    select key, arg_min(regexp_replace(key, regex, fqan), line) as fqan
    from map_keys
    join vo_map on regexp_matches(key, regex)
    group by key
),

ruled as (
    select
        credential_id,
        arg_min(rules.vo, rules.position) filter (rules.vo is not null) as vo,
        arg_min(rules.project, rules.position) filter (rules.project is not null) as project
    from credential_groups as jobs
    join mapping_rules as rules
        on coalesce(jobs.accounting_group, '') glob rules.accounting_group
        and coalesce(jobs.owner, '') glob rules.owner
        and coalesce(jobs.project_name, '') glob rules.project_name
        and jobs.schedd glob rules.schedd
    group by credential_id
),

chosen as (
    select
        jobs.credential_id,
        jobs.accounting_group,
        coalesce(ruled.project, jobs.project_name) as project,
        coalesce(jobs.proxy_subject, jobs.subject) as user_dn,
        -- The first four are the HTCondor-CE's own order.
        split_part(
            coalesce(
                nullif(jobs.proxy_fqan, ''),
                case
                    when settings.use_wlcg_groups
                        then nullif(regexp_extract(jobs.groups, '[^,\s]+'), '')
                end,
                by_owner.fqan,
                by_token.fqan,
                nullif(jobs.proxy_vo, ''),
                ruled.vo
            ),
            ';',
            1
        ) as fqan
    from credential_groups as jobs
    cross join settings
    left join mapped as by_owner on by_owner.key = jobs.owner
    left join mapped as by_token on by_token.key = jobs.issuer || ',' || jobs.subject
    left join ruled using (credential_id)
)

select
    *,
    nullif(case when starts_with(fqan, '/') then split_part(fqan, '/', 2) else fqan end, '') as vo,
    case
        when starts_with(fqan, '/') then regexp_replace(fqan, '(?i)/(Role|Capability)=.*', '')
    end as vo_group,
    case
        when starts_with(fqan, '/') then nullif(regexp_extract(fqan, '(?i)/(Role=[^/]*)', 1), '')
    end as vo_role
from chosen;

create or replace table job_credentials as
select unnest(ad_hashes) as ad_hash, credential_id from credential_groups;

-- One row per set of credentials: the VO and the project that its jobs are booked to.
-- materialized: table
-- unique: credential_id
with map_keys as (
    select owner as key from credential_groups
    union
    select issuer || ',' || subject from credential_groups
),

map_results as (
    select key, position, fqan from map_keys join vo_map using (key)
    union all
    select
        map_keys.key,
        position,
        mapped_fqan(map_keys.key, regex, fqan) as fqan
    from map_keys
    cross join vo_map
    where regex is not null
),

mapped_keys as (
    select key, arg_min(fqan, position) filter (fqan is not null) as fqan from map_results group by key
),

rule_results as (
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

member_projects as (
    select
        credential_id,
        list(project order by project) as projects,
        case
            when count(*) = 1 then min(project)
            when count(*) filter (was_when_queued) = 1 then min(project) filter (was_when_queued)
        end as own_project
    from memberships
    group by credential_id
),

choices as (
    select
        jobs.credential_id,
        jobs.accounting_group,
        jobs.end_day,
        jobs.fixed_identity,
        coalesce(project_names.project, rule_results.project, jobs.project_name) as claim,
        coalesce(jobs.proxy_subject, jobs.subject) as user_dn,
        jobs.portal_user is not null as is_from_portal,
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
                rule_results.vo
            ),
            ';',
            1
        ) as chosen_fqan,
        -- Anyone can write any ProjectName, so a project with members takes only their jobs, and one
        -- that no table knows takes none. A VO's own projects are not the site's to list.
        case
            when closed_projects.project is not null
                and list_contains(member_projects.projects, claim) is not true
                then 'Neither its user nor its group was a member when it was submitted or when it ended'
            when settings.has_project_table and project_names.spelling is null
                and rule_results.project is null
                and claim is not null and (chosen_fqan is null or member_projects.projects is not null)
                then 'No table lists that project'
        end as refusal,
        case when refusal is not null then claim end as refused_project,
        case when refusal is null and claim is not null then claim else own_project end as project
    from credential_groups as jobs
    cross join settings
    left join mapped_keys as by_owner on by_owner.key = jobs.owner
    left join mapped_keys as by_token on by_token.key = jobs.issuer || ',' || jobs.subject
    left join rule_results using (credential_id)
    left join member_projects using (credential_id)
    left join project_names
        on project_names.spelling = lower(coalesce(rule_results.project, jobs.project_name))
    left join (select distinct project from members) as closed_projects
        on closed_projects.project = project_names.project
),

-- What an erased job was booked to followed from who it belonged to, so the erasure fixed it.
settled as (
    select * exclude (fixed_identity, chosen_fqan), chosen_fqan as fqan
    from choices
    where fixed_identity is null
    union all by name
    select
        credential_id,
        end_day,
        unnest(from_json(
            fixed_identity,
            '{"fqan": "text", "project": "text", "accounting_group": "text", "user_dn": "text"}'
        )),
        -- Earlier releases took every AcctGroupUser for the person.
        coalesce((fixed_identity ->> 'is_from_portal')::boolean, true) as is_from_portal
    from credential_groups
    where fixed_identity is not null
)

select
    *,
    label(case when starts_with(fqan, '/') then split_part(fqan, '/', 2) else fqan end) as vo,
    case
        when starts_with(fqan, '/') then regexp_replace(fqan, '(?i)/(Role|Capability)=.*', '')
    end as vo_group,
    case
        when starts_with(fqan, '/') then nullif(regexp_extract(fqan, '(?i)/(Role=[^/]*)', 1), '')
    end as vo_role
from settled

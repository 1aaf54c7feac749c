-- One row per set of credentials and project that its user or its group belonged to when the job was
-- submitted or when it ended.
-- unique: credential_id, project
with users as (
    select
        credential_id,
        queued_day,
        end_day,
        accounting_group,
        owner,
        portal_user,
        -- An ad without the attribute User has only its schedd to tell the domain.
        unnest(list_distinct([
            owner,
            portal_user,
            owner || '@' || coalesce(user_domain, split_part(schedd, '@', -1)),
            owner || '@' || coalesce(user_domain, regexp_extract(schedd, '\.([^@]*)$', 1))
        ])) as user_name
    from credential_groups
    where end_day is not null
)

select credential_id, members.project, bool_or(queued_day between valid_from and valid_to) as was_when_queued
from (select *, unnest([lower(user_name), '*']) as key from users) as users
join members on users.key = pattern_key(members.user_pattern)
where
    lower(user_name) glob user_pattern
    and (contains(user_pattern, '@') or user_name in (owner, portal_user))
    and lower(coalesce(accounting_group, '')) glob group_pattern
    and (end_day between valid_from and valid_to or queued_day between valid_from and valid_to)
group by credential_id, members.project

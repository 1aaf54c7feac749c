-- One row per set of credentials and project that its user or its group belonged to on its day.
-- unique: credential_id, project
with users as (
    select credential_id, end_day, accounting_group, unnest([owner, portal_user]) as user_name
    from credential_groups
    where end_day is not null
)

select distinct credential_id, members.project
from (select *, unnest([lower(user_name), '*']) as key from users) as users
join members on users.key = pattern_key(members.user_pattern)
where
    lower(user_name) glob user_pattern
    and lower(coalesce(accounting_group, '')) glob group_pattern
    and end_day between valid_from and valid_to

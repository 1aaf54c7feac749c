-- One row per account or subject in the records.
select distinct name
from (
    select unnest([owner, acct_group_user] || subjects) as name
    from (select distinct owner, acct_group_user, subjects from record_names)
)
where name is not null

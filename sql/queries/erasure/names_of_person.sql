-- One row per account or subject on the person's records. It is theirs if no other record has it.
with records as (
    select
        records.owner,
        records.acct_group_user,
        subjects,
        erased.ad_hash is not null as is_chosen
    from record_names as records
    left join erased_records as erased using (filename, ad_hash)
    group by all
),

uses as (
    -- An account that submits in the person's name is a portal's.
    select
        owner as name,
        true as is_account,
        is_chosen,
        acct_group_user in (select name from people) is true as is_portal
    from records
    union all
    select acct_group_user, true, is_chosen, false from records
    union all
    select unnest(subjects), false, is_chosen, false from records
)

select name, bool_or(is_account) as is_account, bool_and(is_chosen and not is_portal) as is_theirs
from uses
where not is_pseudonym(name)
group by name
having bool_or(is_chosen)
order by name

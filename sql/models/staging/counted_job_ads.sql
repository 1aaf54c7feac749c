-- One row per counted copy, with what it says by itself. The rows that are not in the time slice
-- are the CE ads which its jobs may have been routed from.
-- unique: is_in_slice, load_id, ad_hash
with ads as (
    select *, true as is_in_slice from slice_ads
    union all
    select *, false as is_in_slice from ce_ads
)

select
    ads.*,
    copies.is_incoming,
    copies.ce as loaded_as_ce,
    schedd_of(global_job_id) as schedd,
    case when job_status = 3 then 'removed' else 'completed' end as status,
    valid_unix(q_date) as queued_unix,
    -- A start before the job was queued belongs to an earlier routing.
    coalesce(
        case when job_start_date >= coalesce(q_date, 0) then valid_unix(job_start_date) end,
        case when current_start_date >= coalesce(q_date, 0) then valid_unix(current_start_date) end
    ) as started_unix,
    valid_seconds(coalesce(remote_wall_seconds, 0)) as wall_seconds,
    coalesce(orig_token_issuer, token_issuer) as issuer,
    coalesce(orig_token_subject, token_subject) as subject,
    coalesce(orig_token_groups, token_groups) as groups,
    -- AccountingGroup is group.user, or a mere alias of the user.
    coalesce(
        acct_group,
        case
            when ends_with(accounting_group, '.' || coalesce(acct_group_user, owner))
                then accounting_group[:-len(coalesce(acct_group_user, owner)) - 2]
            when accounting_group is distinct from coalesce(acct_group_user, owner)
                then accounting_group
        end
    ) as group_name
from ads
join counted_copies as copies using (load_id, ad_hash)

-- One row per counted copy, with what it says by itself. The rows that are not in the time slice
-- are the CE ads which its jobs may have been routed from.
-- unique: is_in_slice, load_id, ad_hash
with ads as (
    select *, true as is_in_slice from slice_ads
    union all by name
    select *, record_date as end_unix, false as is_in_slice from ce_ads
),

claims as (
    select
        ads.*,
        copies.is_incoming is true as is_incoming,
        copies.ce as loaded_as_ce,
        copies.has_foreign_cluster is true as has_foreign_cluster,
        schedd_of(global_job_id) as schedd,
        -- A job that a factory makes late gets its id long after its QDate, and never before.
        q_date not between born_date - longest_factory_seconds() and born_date + date_tolerance_seconds()
        and valid_unix(q_date) is not null as is_queue_time_disputed,
        routed_from_job_id is not null
        and (routed_by is not null or not is_whole_ad(attribute_count)) as is_routed,
        label(owner) as owner_name,
        label(acct_group_user) as accounting_user,
        coalesce(accounting_user, owner_name) as group_user,
        label(acct_group) as stated_group,
        label(accounting_group) as group_and_user,
        token_of(token_issuer, token_subject, token_groups) as secure_token,
        token_of(orig_token_issuer, orig_token_subject, orig_token_groups) as original_token
    from ads
    left join copy_verdicts as copies using (load_id, ad_hash)
    where coalesce(copies.is_counted, is_in_slice)
)

select
    *,
    book_day(utc_time(end_unix)) as end_day,
    case when job_status = 3 then 'removed' else 'completed' end as status,
    case
        when is_queue_time_disputed and born_date <= least(end_unix, valid_unix(current_start_date))
            and (q_date < born_date or q_date > least(end_unix, valid_unix(job_start_date)))
            then born_date
        else valid_unix(q_date)
    end as queued_unix,
    -- A start before the job was queued belongs to an earlier routing.
    coalesce(
        case when job_start_date between coalesce(queued_unix, 1) and end_unix then job_start_date end,
        case when current_start_date between coalesce(queued_unix, 1) and end_unix then current_start_date end
    )::bigint as started_unix,
    label(project_name) as project,
    {fqan: identifier(proxy_fqan), vo: label(proxy_vo), subject: identifier(proxy_subject)} as proxy,
    -- A schedd guards the token's own attributes. A router moves them to orig_*, which anyone can set.
    case
        when is_routed then coalesce(original_token, secure_token)
        when is_incoming or not is_whole_ad(attribute_count) then coalesce(secure_token, original_token)
        else secure_token
    end as token,
    not is_routed and original_token is not null and (original_token is distinct from secure_token)
        as has_borrowed_token,
    -- HTCondor charges AccountingGroup, which is group.user or a mere alias of the user.
    -- An edit or a transform changes it, and leaves AcctGroup as it was.
    case
        when group_and_user is null or group_and_user in (stated_group, stated_group || '.' || group_user)
            then stated_group
        when ends_with(group_and_user, '.' || group_user) then label(group_and_user[:-len(group_user) - 2])
        when group_and_user = group_user then null
        when stated_group is null then group_and_user
        else regexp_replace(group_and_user, '\.[^.]*$', '')
    end as group_name
from claims

-- What the winning ad of each job says by itself, for jobs and incoming CE jobs alike.
create or replace macro described_ads(relation, incoming) as table
select
    ads.*,
    schedd_of(global_job_id) as schedd,
    case when job_status = 3 then 'removed' else 'completed' end as status,
    valid_date(q_date) as queued_date,
    -- A start before the job was queued belongs to an earlier routing.
    coalesce(
        case when job_start_date >= coalesce(q_date, 0) then valid_date(job_start_date) end,
        case when current_start_date >= coalesce(q_date, 0) then valid_date(current_start_date) end
    ) as started_date,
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
from query_table(relation) as ads
semi join (from winners where is_incoming = incoming) using (load_id, ad_hash);

-- An export that was imported under another name still shows its CE by the schedd in its ids.
create or replace macro incoming_ads(relation) as table
select ads.*, coalesce(winners.ce, ce_schedds.ce) as ce
from described_ads(relation, true) as ads
left join (from winners where is_incoming) as winners using (load_id, ad_hash)
left join ce_schedds using (schedd);

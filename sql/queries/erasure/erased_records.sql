-- One row per record that is to be erased, with what is fixed in it.
-- materialized: table
with judged as (
    select
        records.* exclude (subjects),
        jobs.is_chosen,
        jobs.ad_hash is not null as has_ended,
        coalesce(jobs.is_expired, has_expired(utc_time(record_date))) as is_expired,
        jobs.is_forgotten is true
        or (records.filename, records.ad_hash) in (select (filename, ad_hash) from named_records)
        or records.global_job_id in (select ce_job_id from person_links) is true as is_forgotten,
        coalesce(jobs.fixed_identity, '{}') as fixed_identity,
        jobs.ce_job_id as fixed_ce_job_id,
        jobs.fixed_conditions
    from record_names as records
    left join job_verdicts as jobs
        on jobs.global_job_id = records.global_job_id
        and (coalesce(jobs.owner = records.owner, true) or jobs.ad_hash = records.ad_hash)
),

due as (
    select
        judged.*,
        earlier_owner,
        earlier_acct_group_user,
        is_expired or unknown.ad_hash is not null as erases_all,
        erases_all or coalesce(owners.name, earlier_owner) is not null as erases_owner,
        erases_all or coalesce(users.name, earlier_acct_group_user) is not null as erases_acct_group_user
    from judged
    left join earlier_names using (global_job_id)
    left join (select distinct ad_hash from unknown_records) as unknown on unknown.ad_hash = judged.ad_hash
    left join people as owners on owners.name = judged.owner
    left join people as users on users.name = judged.acct_group_user
    where
        is_forgotten
        -- A CE's ad waits for the last job that takes its VO from it.
        or is_expired and global_job_id not in (
            select ce_job_id from job_verdicts where not is_chosen and ce_job_id is not null
        ) is not false
)

select distinct on (filename, ad_hash) *
from due
where
    not is_erased
    or erases_owner and not is_pseudonym(owner)
    or erases_acct_group_user and not is_pseudonym(acct_group_user)
order by filename, ad_hash, is_chosen desc

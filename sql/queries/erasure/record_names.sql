-- One row per record of a job, with the names in it as the rules read them.
select
    filename,
    ad_hash,
    global_job_id,
    record_date,
    least(born_date, nullif(record_date, 0)) as earliest_unix,
    label(owner) as owner,
    label(acct_group_user) as acct_group_user,
    [identifier(proxy_subject), identifier(token_subject), identifier(orig_token_subject)] as subjects,
    fixed_identity is not null as is_erased
from job_records

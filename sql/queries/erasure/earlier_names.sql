-- One row per job with a record from before a key was lost, with the pseudonyms that it got then.
select
    global_job_id,
    min(owner) filter (is_pseudonym(owner)) as earlier_owner,
    min(acct_group_user) filter (is_pseudonym(acct_group_user)) as earlier_acct_group_user
from earlier_copies
group by global_job_id

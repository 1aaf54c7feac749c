-- One row per account or subject, in lower case, that has a job which has not expired.
select distinct lower(unnest([owner, accounting_user, user_dn])) as name
from stored.jobs
where end_day >= (select first_kept_day from expiry)

-- One row per record that bears a sought name, or that is a new copy of a job which was erased.
-- materialized: table
select filename, ad_hash, global_job_id, owner
from (select *, unnest([owner, acct_group_user] || subjects) as name from record_names) as records
semi join people on people.name = records.name and earliest_unix <= until_unix
where exists (select 1 from people)
union
select filename, ad_hash, global_job_id, owner
from record_names
semi join earlier_erasures using (global_job_id)
where not is_erased
union
select * from unknown_records

-- One row per record that only a lost key could have shown to be, or not to be, an erased person's.
select filename, ad_hash, global_job_id, owner
from record_names
join unknown_files using (filename)
anti join earlier_names using (global_job_id)
where earliest_unix <= until_unix and not is_erased

-- One row per record that has a text.
select filename, ad_hash, ad from job_records
union all
select filename, ad_hash, ad from other_records

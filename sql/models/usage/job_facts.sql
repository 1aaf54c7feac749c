-- One row per job: its usage and outcome, before any join, and the flags of what is in dispute.
-- unique: ad_hash
select * from final_ads where is_unanimous and flag_text = ''
union all by name
select * from weighed_jobs
